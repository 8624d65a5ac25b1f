"""privnet's script for neo-mamba."""

import sys
import unittest

from support.privnet import fund_user, run, user_gas
from support.rpc import PILA


class Mamba(unittest.TestCase):
    def test_it_deploys_and_calls(self) -> None:
        fund_user()
        lines = run(sys.executable, "call_mamba.py", PILA.url).splitlines()
        printed = dict(line.split(" ", 1) for line in lines)

        state, gas, contract = printed["deploy"].split()
        self.assertEqual((state, gas), ("HALT", "1002546150"))
        deployed = PILA.result("getcontractstate", contract)
        self.assertEqual(deployed["manifest"]["name"], "counter-mamba")
        self.assertEqual(printed["add"], "HALT 4436020 ['Added']")
        self.assertEqual(printed["total"], "7")
        self.assertEqual(int(printed["GAS"]), user_gas())
