"""Swaps along a path of tokens, through the pairs that are listed here."""

from typing import Any, cast

from boa3.sc import runtime, storage
from boa3.sc.compiletime import NeoMetadata, public
from boa3.sc.types import UInt160
from boa3.sc.utils import call_contract


def metadata() -> NeoMetadata:
    meta = NeoMetadata()
    meta.add_permission(methods=["transfer", "getPool", "swap"])
    return meta


@public(name="list")
def list_pair(pair: UInt160) -> None:
    pool = cast(list[bytes], call_contract(pair, "getPool"))
    assert len(storage.get(b"p" + pool[0] + pool[1])) == 0, "these tokens have a pair"
    storage.put_uint160(b"p" + pool[0] + pool[1], pair)
    storage.put_uint160(b"p" + pool[1] + pool[0], pair)


@public
def swap(sender: UInt160, amount: int, least: int, path: list[UInt160]) -> int:
    assert runtime.check_witness(sender), "the sender has not signed"
    assert amount > 0 and len(path) >= 2, "there is nothing to swap"
    for hop in range(len(path) - 1):
        pair = storage.get_uint160(b"p" + path[hop] + path[hop + 1])
        pool = cast(list[Any], call_contract(pair, "getPool"))
        sells_first = cast(UInt160, pool[0]) == path[hop]
        reserve_in = cast(int, pool[2 if sells_first else 3])
        reserve_out = cast(int, pool[3 if sells_first else 2])
        paid = call_contract(path[hop], "transfer", [sender, pair, amount, None])
        assert cast(bool, paid), "the sender cannot pay"
        amount = amount * 997 * reserve_out // (reserve_in * 1000 + amount * 997)
        outputs = [0, amount, sender] if sells_first else [amount, 0, sender]
        call_contract(pair, "swap", outputs)
    assert amount >= least, "the price has moved"
    return amount
