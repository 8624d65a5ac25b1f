"""A NEP-17 token whose whole supply goes to the account that is named at deployment."""

from typing import Any, cast

from boa3.sc import runtime, storage
from boa3.sc.compiletime import NeoMetadata, public
from boa3.sc.contracts import ContractManagement
from boa3.sc.types import UInt160
from boa3.sc.utils import Nep17TransferEvent, call_contract

SUPPLY = 1_000_000


def metadata() -> NeoMetadata:
    meta = NeoMetadata()
    meta.supported_standards = ["NEP-17"]
    meta.add_permission(methods=["onNEP17Payment"])
    return meta


@public
def _deploy(data: Any, update: bool) -> None:
    holder = cast(UInt160, data)
    credit(holder, SUPPLY)
    Nep17TransferEvent(None, holder, SUPPLY)


@public(safe=True)
def symbol() -> str:
    return "COIN"


@public(safe=True)
def decimals() -> int:
    return 2


@public(name="totalSupply", safe=True)
def total_supply() -> int:
    return SUPPLY


@public(name="balanceOf", safe=True)
def balance_of(account: UInt160) -> int:
    return storage.get_int(account)


@public
def transfer(sender: UInt160, recipient: UInt160, amount: int, data: Any) -> bool:
    if amount < 0 or amount > balance_of(sender) or not runtime.check_witness(sender):
        return False
    credit(sender, -amount)
    credit(recipient, amount)
    Nep17TransferEvent(sender, recipient, amount)
    if ContractManagement.get_contract(recipient) is not None:
        call_contract(recipient, "onNEP17Payment", [sender, amount, data])
    return True


def credit(account: UInt160, amount: int) -> None:
    balance = balance_of(account) + amount
    if balance == 0:
        storage.delete(account)
    else:
        storage.put_int(account, balance)
