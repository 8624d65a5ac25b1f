"""A constant-product pool of two tokens, with a fee of 0.3%."""

from typing import Any, cast

from boa3.sc import runtime, storage
from boa3.sc.compiletime import NeoMetadata, public
from boa3.sc.contracts import StdLib
from boa3.sc.types import UInt160
from boa3.sc.utils import CreateNewEvent, call_contract

on_swapped = CreateNewEvent(
    [("to", UInt160), ("in0", int), ("in1", int), ("out0", int), ("out1", int)], "Swapped"
)
on_synced = CreateNewEvent([("reserve0", int), ("reserve1", int)], "Synced")


def metadata() -> NeoMetadata:
    meta = NeoMetadata()
    meta.add_permission(methods=["transfer", "balanceOf"])
    return meta


@public(name="open")
def open_pool(token0: UInt160, token1: UInt160) -> None:
    """Takes the tokens that have been sent here as the first reserves."""
    assert len(storage.get(b"pool")) == 0, "the pool is open already"
    sync(token0, token1, holding(token0), holding(token1))


@public(name="getPool", safe=True)
def get_pool() -> list[Any]:
    """The two tokens, their reserves, and the time of the last change."""
    return cast(list[Any], StdLib.deserialize(storage.get(b"pool")))


@public
def swap(out0: int, out1: int, to: UInt160) -> None:
    """Pays out, and then checks that enough has been paid in."""
    assert not storage.get_bool(b"lock"), "a swap is under way"
    storage.put_bool(b"lock", True)
    pool = get_pool()
    token0 = cast(UInt160, pool[0])
    token1 = cast(UInt160, pool[1])
    reserve0 = cast(int, pool[2])
    reserve1 = cast(int, pool[3])
    assert out0 >= 0 and out1 >= 0 and out0 + out1 > 0, "nothing is asked for"
    assert out0 < reserve0 and out1 < reserve1, "the reserves are too small"
    if out0 > 0:
        pay(token0, to, out0)
    if out1 > 0:
        pay(token1, to, out1)

    balance0 = holding(token0)
    balance1 = holding(token1)
    in0 = balance0 - (reserve0 - out0)
    in1 = balance1 - (reserve1 - out1)
    product = (balance0 * 1000 - in0 * 3) * (balance1 * 1000 - in1 * 3)
    assert product >= reserve0 * reserve1 * 1_000_000, "too little was paid in"
    sync(token0, token1, balance0, balance1)
    on_swapped(to, in0, in1, out0, out1)
    storage.delete(b"lock")


@public(name="onNEP17Payment")
def on_payment(sender: UInt160 | None, amount: int, data: Any) -> None:
    pass


def sync(token0: UInt160, token1: UInt160, balance0: int, balance1: int) -> None:
    storage.put(b"pool", StdLib.serialize([token0, token1, balance0, balance1, runtime.time]))
    on_synced(balance0, balance1)


def holding(token: UInt160) -> int:
    return cast(int, call_contract(token, "balanceOf", [runtime.executing_script_hash]))


def pay(token: UInt160, to: UInt160, amount: int) -> None:
    arguments = [runtime.executing_script_hash, to, amount, None]
    assert cast(bool, call_contract(token, "transfer", arguments)), "not paid"
