"""A bad transaction or block gets the C# node's error code, and changes nothing."""

import unittest

from neo3.core.types import UInt256
from neo3.network.payloads.transaction import HighPriorityAttribute, Transaction

from support.accounts import ALICE, BOB, CAROL, COMMITTEE, NETWORK, PAUPER, Account
from support.history import fund
from support.neo_go import follower
from support.rpc import PILA
from support.scripts import GAS, ONE_GAS, POLICY, call, transfer
from support.twins import Twins, sign

INVALID, KNOWN, POLICY_FAILED, BAD_SCRIPT, BAD_ATTRIBUTE = -500, -501, -505, -506, -507
BAD_SIGNATURE, EXPIRED, NO_FUNDS, MALFORMED = -508, -510, -511, -32602


class Refusals(unittest.TestCase):
    chain: Twins

    @classmethod
    def setUpClass(cls) -> None:
        cls.chain = Twins(cls.enterClassContext(follower()))
        fund(cls.chain)

    def payment(self, sender: Account = ALICE) -> Transaction:
        return self.chain.transaction(transfer(GAS, sender, BOB.hash, 1), sender)

    def check(self, method: str, data: bytes, code: int, neo_go: int | None = None) -> None:
        """`neo_go` is that node's code, where it is not C#'s."""
        before = PILA.result("getbestblockhash"), PILA.result("findstorage", GAS, b"")
        self.assertEqual(self.chain.refusals(method, data), (code, neo_go or code))
        after = self.chain.agreed("getbestblockhash"), self.chain.agreed("findstorage", GAS, b"")
        self.assertEqual(after, before)

    def refuse(self, tx: Transaction, code: int, neo_go: int | None = None) -> None:
        self.check("sendrawtransaction", tx.to_array(), code, neo_go)

    def test_a_transaction_cut_short(self) -> None:
        self.check("sendrawtransaction", self.payment().to_array()[:-1], MALFORMED)

    def test_the_same_signer_twice(self) -> None:
        tx = self.payment()
        tx.signers *= 2
        self.refuse(sign(tx), MALFORMED)

    def test_a_transaction_sent_again(self) -> None:
        tx = self.payment()
        self.chain.send(tx)
        self.refuse(tx, KNOWN)

    def test_an_expired_transaction(self) -> None:
        tx = self.payment()
        tx.valid_until_block = self.chain.height
        self.refuse(sign(tx), EXPIRED)

    def test_a_transaction_valid_for_too_long(self) -> None:
        tx = self.payment()
        tx.valid_until_block = self.chain.height + 86_401
        self.refuse(sign(tx), EXPIRED)

    def test_no_network_fee(self) -> None:
        tx = self.payment()
        tx.network_fee = 0
        self.refuse(sign(tx), NO_FUNDS, neo_go=-504)

    def test_a_network_fee_one_datoshi_short(self) -> None:
        tx = self.payment()
        tx.network_fee -= 1
        self.refuse(sign(tx), NO_FUNDS, neo_go=INVALID)

    def test_a_sender_without_gas(self) -> None:
        self.refuse(self.payment(PAUPER), NO_FUNDS)

    def test_a_signature_for_another_network(self) -> None:
        for sender in (ALICE, COMMITTEE):
            tx = self.payment(sender)
            tx.witnesses = [sender.witness(tx.hash(), NETWORK + 1)]
            self.refuse(tx, BAD_SIGNATURE)

    def test_the_witness_of_another_account(self) -> None:
        tx = self.payment()
        tx.witnesses = [BOB.witness(tx.hash())]
        self.refuse(tx, INVALID)

    def test_a_script_with_no_such_opcode(self) -> None:
        tx = self.payment()
        tx.script = b"\xff"
        self.refuse(sign(tx), BAD_SCRIPT)

    def test_high_priority_without_the_committee(self) -> None:
        tx = self.payment()
        tx.attributes = [HighPriorityAttribute()]
        tx.network_fee += ONE_GAS
        self.refuse(sign(tx), BAD_ATTRIBUTE)

    def test_a_blocked_sender(self) -> None:
        tx = self.payment(CAROL)
        self.chain.halts(call(POLICY, "blockAccount", CAROL.hash), COMMITTEE, leaving=True)
        self.refuse(tx, POLICY_FAILED)

    def test_a_block_cut_short(self) -> None:
        self.check("submitblock", self.chain.next_block([]).to_array()[:-1], MALFORMED)

    def test_a_block_sent_again(self) -> None:
        block = self.chain.next_block([])
        self.chain.submit(block)
        self.check("submitblock", block.to_array(), KNOWN)

    def test_a_block_sealed_by_another(self) -> None:
        block = self.chain.next_block([])
        block.header.witness = ALICE.witness(block.hash())
        self.check("submitblock", block.to_array(), INVALID)

    def test_a_block_of_another_chain(self) -> None:
        block = self.chain.next_block([])
        block.header.prev_hash = UInt256.zero()
        block.header.witness = COMMITTEE.witness(block.hash())
        self.check("submitblock", block.to_array(), INVALID)

    def test_a_block_no_later_than_its_parent(self) -> None:
        block = self.chain.next_block([])
        block.header.timestamp -= 1
        block.header.witness = COMMITTEE.witness(block.hash())
        self.check("submitblock", block.to_array(), INVALID)
