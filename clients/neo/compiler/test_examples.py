"""The example tokens deploy and transfer, and one takes over the storage of nccs's sample."""

import json
import unittest
from base64 import b64decode
from dataclasses import replace

from neo3.core.types import UInt160

from compiler.building import COMMAND, EXAMPLES, SHARED, Built, build
from compiler.items import actual, actual_events, expected
from compiler.story import Story
from support.accounts import ALICE, BOB, CAROL, COMMITTEE, Account
from support.neo_go import follower
from support.privnet import run
from support.rpc import Json
from support.scripts import GAS, ONE_GAS, call, listing, transfer
from support.twins import Twins

SAMPLE = SHARED / "conformance/neo/n3/contracts/csharp-examples/SampleNep17Token.nef"
SUPPLY = 1_000_000


class OnN3(unittest.TestCase):
    chain: Twins
    token: Built

    @classmethod
    def setUpClass(cls) -> None:
        cls.chain = Twins(cls.enterClassContext(follower()))
        cls.token = build("csharp", EXAMPLES / "Token.cs")["Token"]
        for account in (ALICE, BOB):
            cls.chain.halts(transfer(GAS, COMMITTEE, account.hash, 1_000 * ONE_GAS), COMMITTEE)

    def deploy(self, contract: Built, standard: str) -> UInt160:
        self.assertEqual(contract.manifest["supportedstandards"], [standard])
        self.chain.halts(contract.deploy(), ALICE)
        return contract.hash(ALICE.hash)

    def sends(self, script: bytes, signer: Account, result: object, *events: list[object]) -> None:
        execution = self.chain.send(self.chain.transaction(script, signer))
        self.assertEqual(execution["vmstate"], "HALT", execution["exception"])
        self.assertEqual(actual(execution["stack"][-1]), expected(result))
        self.assertEqual(actual_events(execution["notifications"]), expected(list(events)))

    def check_nep17(self, contract: Built) -> UInt160:
        token = self.deploy(contract, "NEP-17")
        for sender, to, amount in ((ALICE, BOB, 25), (BOB, BOB, 25), (BOB, CAROL, 25)):
            event = ["Transfer", sender.hash, to.hash, amount]
            self.sends(transfer(token, sender, to.hash, amount), sender, True, event)
        self.sends(transfer(token, BOB, CAROL.hash, 1), BOB, False)
        self.sends(transfer(token, ALICE, BOB.hash, 1), BOB, False)
        self.chain.faults(transfer(token, ALICE, BOB.hash, -1), ALICE, saying="negative amount")
        self.chain.faults(transfer(token, ALICE, token, 1), ALICE, saying="onNEP17Payment")
        for account, balance in ((ALICE, SUPPLY - 25), (BOB, 0), (CAROL, 25)):
            self.sends(call(token, "balanceOf", account.hash), BOB, balance)
        self.sends(call(token, "totalSupply"), BOB, SUPPLY)
        return token

    def test_nep17_in_csharp(self) -> None:
        token = self.check_nep17(self.token)
        update = call(token, "update", *self.token.files)
        self.chain.faults(update, BOB, saying="only the owner")
        self.sends(update, ALICE, None, ["Update", token])

    def test_nep17_in_java(self) -> None:
        self.check_nep17(build("java", EXAMPLES / "Token.java")["Token"])

    def test_nep11_in_csharp(self) -> None:
        token = self.deploy(build("nep11", EXAMPLES / "Tickets.cs")["Tickets"], "NEP-11")
        for seat in (7, 8):
            event: list[object] = ["Transfer", None, BOB.hash, 1, f"seat-{seat}"]
            self.sends(call(token, "issue", BOB.hash, seat), ALICE, f"seat-{seat}", event)
        self.chain.faults(call(token, "issue", BOB.hash, 7), ALICE, saying="taken")
        self.chain.faults(call(token, "issue", BOB.hash, 9), BOB, saying="only the issuer")
        give = call(token, "transfer", CAROL.hash, "seat-7", None)
        self.sends(give, ALICE, False)
        self.sends(give, BOB, True, ["Transfer", BOB.hash, CAROL.hash, 1, "seat-7"])
        self.sends(call(token, "ownerOf", "seat-7"), BOB, CAROL.hash)
        self.sends(call(token, "properties", "seat-7"), BOB, {"name": "Seat 7"})
        self.sends(call(token, "balanceOf", BOB.hash), BOB, 1)
        self.sends(listing(token, "tokensOf", BOB.hash), BOB, ["seat-8"])
        self.sends(listing(token, "tokens"), BOB, ["seat-7", "seat-8"])

    def test_the_sample_of_nccs_keeps_its_balances_when_updated(self) -> None:
        sample = Built.read(SAMPLE)
        story = Story(self.chain.neo_go, sample, [ALICE.hash])
        owner = UInt160(b64decode(story.call("getOwner").result["value"]))
        story.sign_as([ALICE.hash, owner])
        story.call("mint", ALICE.hash, 10**20)
        story.call("transfer", ALICE.hash, BOB.hash, 128, None)
        self.assertEqual(actual(story.call("symbol").result), b"SampleNep17Token")

        ours = replace(self.token, manifest=self.token.manifest | {"name": sample.manifest["name"]})
        self.assertEqual(story.call("update", *ours.files).faults, [])

        self.assertEqual(actual(story.call("symbol").result), b"PILA")
        story.call("transfer", ALICE.hash, CAROL.hash, 2, None)
        for account, balance in ((ALICE, 10**20 - 130), (BOB, 128), (CAROL, 2)):
            self.assertEqual(actual(story.call("balanceOf", account.hash).result), balance)
        self.assertEqual(actual(story.call("totalSupply").result), 10**20)


def on_legacy(*arguments: str) -> Json:
    return json.loads(run(COMMAND, *arguments, "--data", "legacy-chain", "--json"))


class OnLegacy(unittest.TestCase):
    """On pila alone, as neo-go has no Legacy machine."""

    def test_nep5_in_csharp(self) -> None:
        on_legacy("deploy", "--vm", "legacy", str(EXAMPLES / "legacy/Nep5.cs"))
        for sender, arguments, events in (
            ("alice", "mint @alice", 1),
            ("bob", "mint @bob", 0),
            ("alice", "transfer @alice @bob 200", 1),
        ):
            sent = on_legacy("send", "Nep5", *arguments.split(), "--from", sender)
            names = [it["state"]["value"][0]["value"] for it in sent["notifications"]]
            self.assertEqual(names, [b"transfer".hex()] * events, arguments)
        # `send` does not send a transfer that returns false, so these two are only called.
        for arguments in ("transfer @alice @bob 1", "transfer @bob @alice 201"):
            called = on_legacy("call", "Nep5", *arguments.split(), "--from", "bob")
            self.assertEqual(called["stack"], [{"type": "ByteArray", "value": ""}], arguments)
            self.assertEqual(called["notifications"] + called["storagechanges"], [], arguments)
        for arguments, amount in (
            ("balanceOf @alice", SUPPLY - 200),
            ("balanceOf @bob", 200),
            ("totalSupply", SUPPLY),
        ):
            stack = on_legacy("call", "Nep5", *arguments.split())["stack"]
            self.assertEqual(stack, [{"type": "Integer", "value": str(amount)}])
