"""Takes any token, keeps a total for each, and lets anyone spend what it holds."""

from typing import Any, cast

from boa3.sc import runtime, storage
from boa3.sc.compiletime import NeoMetadata, public
from boa3.sc.types import UInt160
from boa3.sc.utils import CreateNewEvent, abort, call_contract

on_paid = CreateNewEvent(
    [("token", UInt160), ("sender", Any), ("amount", int), ("data", Any)], "Paid"
)


def metadata() -> NeoMetadata:
    meta = NeoMetadata()
    meta.add_permission(methods=["transfer"])
    return meta


@public(name="onNEP17Payment")
def on_payment(sender: UInt160, amount: int, data: Any) -> None:
    token = runtime.calling_script_hash
    storage.put_int(token, storage.get_int(token) + amount)
    on_paid(token, sender, amount, data)
    if cast(str, data) == "abort":
        abort()
    if cast(str, data) == "throw":
        raise Exception("refused")


@public
def call(contract: UInt160, method: str, arguments: list[Any]) -> Any:
    return call_contract(contract, method, arguments)


@public(safe=True)
def verify() -> bool:
    return True
