"""After every block of the history, pila and neo-go have equal logs, storage and governance."""

import unittest
from base64 import b64decode

from neo3.core.types import UInt160

from support.governance import elect
from support.history import play
from support.neo_go import follower
from support.scripts import LEDGER, MANAGEMENT
from support.twins import Twins

CONTRACT_HASH_BY_ID = b"\x0c"


def stored(chain: Twins, contract: object, prefix: bytes = b"") -> list[dict[str, str]]:
    pages = [chain.agreed("findstorage", contract, prefix, 0)]
    while pages[-1]["truncated"]:
        pages.append(chain.agreed("findstorage", contract, prefix, pages[-1]["next"]))
    return [entry for page in pages for entry in page["results"]]


def compare_block(chain: Twins) -> None:
    block = chain.agreed("getblock", chain.height, True)
    for executed in (block, *block["tx"]):
        chain.agreed("getapplicationlog", executed["hash"])
    for method in ("getcandidates", "getcommittee", "getnextblockvalidators"):
        chain.agreed(method)


def compare_storage(chain: Twins) -> None:
    """Of every contract but Ledger: C# keeps blocks there, and neo-go and pila elsewhere."""
    for entry in stored(chain, MANAGEMENT, CONTRACT_HASH_BY_ID):
        contract = UInt160(b64decode(entry["value"]))
        if contract != LEDGER:
            stored(chain, contract)


class History(unittest.TestCase):
    def test_both_nodes_agree_after_every_block(self) -> None:
        chain = Twins(self.enterContext(follower()))
        compared = []

        def compare() -> None:
            compare_block(chain)
            compare_storage(chain)
            compared.append(chain.height)

        compare()
        chain.after_block = compare
        play(chain)
        elect(chain)
        self.assertEqual(compared, list(range(chain.agreed("getblockcount"))))
