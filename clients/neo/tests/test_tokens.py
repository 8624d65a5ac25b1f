"""pila and neo-go answer alike about what accounts hold, sent and received."""

from support.accounts import ALICE, BOB, BY_HASH
from support.deployed import COIN, VAULT
from support.played import Played
from support.rpc import PILA, Json

HOLDERS = [*BY_HASH, VAULT.hash]
ALL_TIME = (1, 2**50)


def mints_coin(transfer: Json) -> bool:
    return transfer["assethash"] == f"0x{COIN.hash}" and transfer["transferaddress"] is None


class Tokens(Played):
    def test_balances_and_unclaimed_gas(self) -> None:
        for holder in HOLDERS:
            self.chain.agreed("getnep17balances", holder)
            self.chain.agreed("getunclaimedgas", holder)
        balances = self.chain.agreed("getnep17balances", ALICE.address)["balance"]
        self.assertCountEqual([it["symbol"] for it in balances], ["COIN", "GAS", "NEO"])

    def test_transfers(self) -> None:
        blocks = {block["hash"] for block in self.blocks}

        def in_transactions(listed: list[Json]) -> list[Json]:
            """neo-go also lists fees and block rewards, and omits a null address."""
            return [{"transferaddress": None} | it for it in listed if it["txhash"] not in blocks]

        def common(listed: list[Json]) -> list[Json]:
            """neo-go numbers all 0, counts 0 tokens as sent, and misses minting at deployment."""
            kept = (it for it in listed if it["amount"] != "0" and not mints_coin(it))
            return [it | {"transfernotifyindex": 0} for it in kept]

        for holder in HOLDERS:
            ours = PILA.result("getnep17transfers", holder, *ALL_TIME)
            theirs = self.chain.neo_go.result("getnep17transfers", holder, *ALL_TIME)
            self.assertEqual(ours["address"], theirs["address"])
            for side in ("sent", "received"):
                self.assertCountEqual(common(ours[side]), common(in_transactions(theirs[side])))
                times = [it["timestamp"] for it in ours[side]]
                self.assertEqual(times, sorted(times, reverse=True))

    def test_minting_at_deployment_is_listed(self) -> None:
        received = PILA.result("getnep17transfers", ALICE.hash, *ALL_TIME)["received"]
        self.assertEqual([it["amount"] for it in received if mints_coin(it)], ["1000000"])

    def test_transfers_are_numbered_among_those_of_the_blocks_transactions(self) -> None:
        received = PILA.result("getnep17transfers", BOB.hash, *ALL_TIME)["received"]
        self.assertNotEqual(received, [])
        for transfer in received:
            amounts = [
                event["state"]["value"][2]["value"]
                for tx in self.blocks[transfer["blockindex"]]["tx"]
                for execution in self.chain.agreed("getapplicationlog", tx["hash"])["executions"]
                for event in execution["notifications"]
                if event["eventname"] == "Transfer"
            ]
            numbered = transfer["transfernotifyindex"], transfer["amount"]
            self.assertIn(numbered, list(enumerate(amounts)))
