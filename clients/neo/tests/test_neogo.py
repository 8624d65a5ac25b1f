"""neo-go's command line."""

import json
import unittest

from support.privnet import USER_ADDRESS, deploy_counter, fund_user, neogo, user_gas
from support.rpc import PILA

HALTED = r"OnChain:\s+true\nVMState:\s+HALT\n"


class CommandLine(unittest.TestCase):
    def test_a_script_adds(self) -> None:
        run = PILA.result("invokescript", "ERKe")
        self.assertEqual((run["state"], run["gasconsumed"]), ("HALT", "300"))
        self.assertEqual(run["stack"], [{"type": "Integer", "value": "3"}])

    def test_it_transfers_deploys_and_calls(self) -> None:
        self.assertRegex(fund_user(), HALTED)
        # The user's key is the validator's, which earns the network fee and two blocks' rewards.
        self.assertEqual(user_gas(), 100_000 * 10**8 + 1_238_580 + 2 * 50_000_000)

        deployed = deploy_counter()
        self.assertRegex(deployed, HALTED)
        counter = deployed.split("Contract:")[1].strip()

        added = neogo(
            f"contract invokefunction --wallet-config wallet.yml -r {PILA.url} --force --await"
            f" {counter} add {USER_ADDRESS} 3 -- {USER_ADDRESS}"
        )
        self.assertRegex(added, HALTED)
        total = json.loads(neogo(f"contract testinvokefunction -r {PILA.url} {counter} total"))
        self.assertEqual(total["stack"], [{"type": "Integer", "value": "3"}])
