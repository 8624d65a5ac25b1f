"""pila and neo-go, kept at the same block."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from itertools import count
from unittest import TestCase

from neo3.core.cryptography import MerkleTree
from neo3.core.types import UInt256
from neo3.network.payloads.block import Block, Header
from neo3.network.payloads.transaction import Transaction
from neo3.network.payloads.verification import Signer, Witness

from support.accounts import BY_HASH, COMMITTEE, Account
from support.differences import comparable
from support.rpc import PILA, Json, Node


def sign(tx: Transaction) -> Transaction:
    """A signer with no key is a contract, whose `verify` takes no arguments."""
    accounts = (BY_HASH.get(signer.account) for signer in tx.signers)
    tx.witnesses = [it.witness(tx.hash()) if it else Witness(b"", b"") for it in accounts]
    return tx


def plain(item: Json) -> object:
    """A stack item as the Python value that would push it."""
    match item["type"]:
        case "Integer":
            return int(item["value"])
        case "ByteString" | "Buffer":
            return b64decode(item["value"])
        case "Array" | "Struct":
            return [plain(element) for element in item["value"]]
        case _:
            return item.get("value")


class Twins:
    def __init__(self, neo_go: Node) -> None:
        self.neo_go = neo_go
        self.height = 0
        self.nonces = count()
        self.has_fractional_fee_factor = False
        self.after_block: Callable[[], None] = lambda: None

    def agreed(self, method: str, *params: object) -> Json:
        """The result that both nodes must give."""
        ours, theirs = (node.result(method, *params) for node in (PILA, self.neo_go))
        ours, theirs = comparable(method, ours, theirs)
        case = TestCase()
        case.maxDiff = 10_000
        case.assertEqual(ours, theirs, f"{method} {params!s:.200} at {self.height}: -pila +neo-go")
        return theirs

    def refusals(self, method: str, *params: object) -> tuple[int | None, int | None]:
        """pila's error code, and neo-go's."""
        return PILA.error_code(method, *params), self.neo_go.error_code(method, *params)

    def network_fee(self, tx: Transaction) -> int:
        """C# drops the fee factor's fraction for a standard witness, and neo-go does not."""
        request = "calculatenetworkfee", sign(tx).to_array()
        if not self.has_fractional_fee_factor:
            return int(self.agreed(*request)["networkfee"])
        ours, theirs = (int(node.result(*request)["networkfee"]) for node in (PILA, self.neo_go))
        assert ours < theirs, (ours, theirs)
        return theirs

    def transaction(self, script: bytes, *signers: Account | Signer) -> Transaction:
        """Signed, and paying the least fees that both nodes accept."""
        scoped = [it.signer() if isinstance(it, Account) else it for it in signers]
        tx = Transaction(0, next(self.nonces), 0, 0, self.height + 10, None, scoped, script)
        trial = self.agreed("invokescript", script, [it.to_json() for it in scoped])
        tx.system_fee = int(trial["gasconsumed"])
        tx.network_fee = self.network_fee(tx)
        return sign(tx)

    def send(self, tx: Transaction) -> Json:
        """Has pila seal the transaction and neo-go verify the block. Gives neo-go's execution."""
        self.agreed("sendrawtransaction", tx.to_array())
        self._follow()
        return self.neo_go.result("getapplicationlog", tx.hash())["executions"][0]

    def halts(self, script: bytes, *signers: Account | Signer, leaving: object = ...) -> None:
        """`leaving` is the top of the stack, which shows that a step does what it is meant to."""
        run = self.send(self.transaction(script, *signers))
        assert run["vmstate"] == "HALT", run["exception"]
        assert leaving is ... or plain(run["stack"][-1]) == leaving, run["stack"]

    def faults(self, script: bytes, *signers: Account | Signer, saying: str) -> None:
        run = self.send(self.transaction(script, *signers))
        assert run["vmstate"] == "FAULT" and saying in run["exception"], run

    def mine(self, blocks: int) -> None:
        for _ in range(blocks):
            PILA.result("pila_mine", 1)
            self._follow()

    def next_block(self, transactions: Sequence[Transaction]) -> Block:
        head = self.neo_go.result("getblockheader", self.height, True)
        hashes = [tx.hash() for tx in transactions]
        header = Header(
            version=0,
            prev_hash=UInt256.from_string(head["hash"]),
            timestamp=head["time"] + 1,
            nonce=0x0123_4567_89AB_CDEF,
            index=self.height + 1,
            primary_index=0,
            next_consensus=COMMITTEE.hash,
            witness=Witness(b"", b""),
            merkle_root=MerkleTree.compute_root(hashes) if hashes else UInt256.zero(),
        )
        header.witness = COMMITTEE.witness(header.hash())
        return Block(header, transactions)

    def submit(self, block: Block) -> None:
        """Gives both nodes a block that neither made."""
        PILA.result("submitblock", block.to_array())
        self._follow()

    def _follow(self) -> None:
        self.height += 1
        self.neo_go.result("submitblock", PILA.result("getblock", self.height))
        self.after_block()
