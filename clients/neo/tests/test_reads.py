"""pila and neo-go answer alike about the finished history."""

from neo3.core.types import UInt160, UInt256

from support.accounts import ALICE, BOB
from support.deployed import COIN, CONTRACTS, DESTROYED, OUTER, UPDATED, VAULT
from support.played import Played
from support.rpc import PILA
from support.scripts import GAS
from support.twins import plain


class Reads(Played):
    def test_the_protocol(self) -> None:
        ours, theirs = (node.result("getversion") for node in (PILA, self.chain.neo_go))
        self.assertEqual(ours["protocol"], theirs["protocol"])

    def test_blocks_and_headers(self) -> None:
        self.assertEqual(self.chain.agreed("getblockheadercount"), len(self.blocks))
        self.assertEqual(self.chain.agreed("getbestblockhash"), self.blocks[-1]["hash"])
        for block in self.blocks:
            self.assertEqual(self.chain.agreed("getblockhash", block["index"]), block["hash"])
            for method in ("getblock", "getblockheader"):
                self.chain.agreed(method, block["index"])
                self.chain.agreed(method, block["hash"], True)

    def test_transactions(self) -> None:
        for block in self.blocks:
            for tx in block["tx"]:
                height = self.chain.agreed("gettransactionheight", tx["hash"])
                self.assertEqual(height, block["index"])
                self.chain.agreed("getrawtransaction", tx["hash"])
                self.chain.agreed("getrawtransaction", tx["hash"], True)

    def test_logs_of_one_trigger(self) -> None:
        for trigger in ("OnPersist", "PostPersist"):
            log = self.chain.agreed("getapplicationlog", self.blocks[1]["hash"], trigger)
            self.assertEqual([it["trigger"] for it in log["executions"]], [trigger])

    def test_native_contracts_by_hash_id_and_name(self) -> None:
        natives = self.chain.agreed("getnativecontracts")
        self.assertEqual(len(natives), 11)
        for native in natives:
            for name in (native["hash"], native["id"], native["manifest"]["name"]):
                self.assertEqual(self.chain.agreed("getcontractstate", name), native)

    def test_deployed_contracts_by_hash_and_id(self) -> None:
        for contract in set(CONTRACTS) - {DESTROYED}:
            state = self.chain.agreed("getcontractstate", contract.hash)
            self.assertEqual(state["updatecounter"], 2 if contract is UPDATED else 0)
            self.assertEqual(self.chain.agreed("getcontractstate", state["id"]), state)

    def test_storage(self) -> None:
        self.assertEqual(self.chain.agreed("getstorage", UPDATED.hash, b"total"), "Kw==")
        self.assertEqual(self.chain.agreed("getstorage", OUTER.hash, b"row"), "")
        for start, count in ((0, 50), (9, 50), (50, 9)):
            page = self.chain.agreed("findstorage", OUTER.hash, b"row", start)
            self.assertEqual(len(page["results"]), count)
        self.assertEqual(self.chain.agreed("findstorage", OUTER.hash, b"none")["results"], [])

    def test_a_function_with_a_signer(self) -> None:
        arguments = [
            {"type": "Hash160", "value": ALICE.hash},
            {"type": "Hash160", "value": VAULT.hash},
            {"type": "Integer", "value": "1"},
            {"type": "Array", "value": [{"type": "String", "value": "memo"}]},
        ]
        for signer in (ALICE, BOB):
            signers = [signer.signer().to_json()]
            run = self.chain.agreed("invokefunction", COIN.hash, "transfer", arguments, signers)
            self.assertEqual(plain(run["stack"][0]), signer is ALICE)

    def test_a_destroyed_contract_leaves_nothing_under_its_id(self) -> None:
        contract_id = CONTRACTS.index(DESTROYED) + 1
        self.assertEqual(self.chain.refusals("getstorage", contract_id, b"key"), (-104, -104))
        self.assertEqual(self.chain.agreed("findstorage", contract_id, b"")["results"], [])

    def test_a_future_block_is_unknown(self) -> None:
        # C# says "unknown block", and neo-go "unknown height".
        for method in ("getblock", "getblockheader"):
            self.assertEqual(self.chain.refusals(method, len(self.blocks)), (-101, -109))

    def test_unknown_and_malformed_things(self) -> None:
        nobody, nothing, beyond = UInt160(b"\x01" * 20), UInt256(b"\x01" * 32), len(self.blocks)
        questions: list[tuple[int, str, list[object]]] = [
            (-101, "getblock", [nothing]),
            (-101, "getblockheader", [nothing]),
            (-102, "getcontractstate", [nobody]),
            (-102, "getcontractstate", [DESTROYED.hash]),
            (-102, "getcontractstate", [99]),
            (-102, "getstorage", [DESTROYED.hash, b"key"]),
            (-102, "findstorage", [nobody, b""]),
            (-102, "invokecontractverify", [nobody]),
            (-103, "getrawtransaction", [nothing]),
            (-103, "gettransactionheight", [nothing]),
            (-104, "getstorage", [GAS, b"none"]),
            (-105, "getapplicationlog", [nothing]),
            (-109, "getblockhash", [beyond]),
            (-32601, "getnothing", []),
            (-32602, "getblock", []),
            (-32602, "getrawtransaction", ["0x12"]),
            (-32602, "getunclaimedgas", ["no address"]),
            (-32602, "getnep17balances", ["no address"]),
            (-32602, "invokescript", ["no base64!"]),
        ]
        for code, method, params in questions:
            with self.subTest(method=method, params=params):
                self.assertEqual(self.chain.refusals(method, *params), (code, code))
