"""privnet's script for neon-js."""

import json
import unittest
from decimal import Decimal

from support.privnet import fund_user, run, user_gas
from support.rpc import PILA


class NeonJs(unittest.TestCase):
    def test_it_deploys_calls_and_transfers(self) -> None:
        fund_user()
        lines = run("node", "call_neon.js", PILA.url).splitlines()
        printed = dict(line.split(" ", 1) for line in lines)

        self.assertEqual((printed["deploy"], printed["transfer"]), ("HALT", "HALT"))
        added = json.loads(printed["add"])
        self.assertEqual((added["vmstate"], added["gasconsumed"]), ("HALT", "4436020"))
        self.assertEqual([event["eventname"] for event in added["notifications"]], ["Added"])
        self.assertEqual(json.loads(printed["total"]), [{"type": "Integer", "value": "5"}])
        self.assertEqual(Decimal(printed["GAS"]) * 10**8, user_gas())
