"""A NEP-17 token that its deployer can mint."""

from typing import Any

from boa3.sc import runtime, storage
from boa3.sc.compiletime import NeoMetadata, public
from boa3.sc.contracts import ContractManagement
from boa3.sc.types import UInt160
from boa3.sc.utils import Nep17TransferEvent, call_contract


def metadata() -> NeoMetadata:
    meta = NeoMetadata()
    meta.add_permission(methods=["onNEP17Payment"])
    return meta


@public
def _deploy(data: Any, update: bool) -> None:
    storage.put_uint160(b"owner", runtime.script_container.sender)


@public(name="balanceOf", safe=True)
def balance_of(account: UInt160) -> int:
    assert len(account) == 20, "that is no account"
    return storage.get_int(b"b" + account)


@public
def issue(to: UInt160, amount: int) -> None:
    assert runtime.check_witness(storage.get_uint160(b"owner")), "only the owner may mint"
    storage.put_int(b"supply", storage.get_int(b"supply") + amount)
    set_balance(to, balance_of(to) + amount)
    announce(None, to, amount, None)


@public
def transfer(sender: UInt160, to: UInt160, amount: int, data: Any) -> bool:
    assert amount >= 0, "the amount is negative"
    balance = balance_of(sender)
    if balance < amount or not runtime.check_witness(sender):
        return False
    set_balance(sender, balance - amount)
    set_balance(to, balance_of(to) + amount)
    announce(sender, to, amount, data)
    return True


def set_balance(account: UInt160, balance: int) -> None:
    if balance == 0:
        storage.delete(b"b" + account)
    else:
        storage.put_int(b"b" + account, balance)


def announce(sender: UInt160 | None, to: UInt160, amount: int, data: Any) -> None:
    Nep17TransferEvent(sender, to, amount)
    if ContractManagement.get_contract(to) is not None:
        call_contract(to, "onNEP17Payment", [sender, amount, data])
