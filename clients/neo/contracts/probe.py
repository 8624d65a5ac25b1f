"""Does on request what a contract can: store, search, call, catch, update and destroy itself."""

from typing import Any

from boa3.sc import runtime, storage
from boa3.sc.compiletime import NeoMetadata, public
from boa3.sc.contracts import ContractManagement
from boa3.sc.types import FindOptions, UInt160
from boa3.sc.utils import CreateNewEvent, Iterator, call_contract

on_deployed = CreateNewEvent([("data", Any), ("update", bool)], "Deployed")
on_stored = CreateNewEvent([("key", bytes)], "Stored")


def metadata() -> NeoMetadata:
    meta = NeoMetadata()
    meta.add_permission()
    return meta


@public
def _deploy(data: Any, update: bool) -> None:
    on_deployed(data, update)


@public(safe=True)
def get(key: bytes) -> bytes:
    return storage.get(key)


@public
def put(key: bytes, value: bytes) -> None:
    storage.put(key, value)
    on_stored(key)


@public
def delete(key: bytes) -> None:
    storage.delete(key)


@public(safe=True)
def find(prefix: bytes, options: FindOptions) -> Iterator:
    return storage.find(prefix, storage.get_read_only_context(), options)


@public
def call(contract: UInt160, method: str, arguments: list[Any]) -> Any:
    return call_contract(contract, method, arguments)


@public
def call_and_throw(contract: UInt160, method: str, arguments: list[Any]) -> None:
    put(b"doomed", b"1")
    call_contract(contract, method, arguments)
    raise Exception("on purpose")


@public
def attempt(contract: UInt160, method: str, arguments: list[Any]) -> bool:
    succeeded = True
    put(b"before", b"1")
    try:
        call_contract(contract, method, arguments)
    except Exception:
        succeeded = False
    put(b"after", b"1")
    return succeeded


@public(safe=True)
def witnessed(account: UInt160) -> bool:
    return runtime.check_witness(account)


@public
def update(nef: bytes, manifest: bytes, data: Any) -> None:
    ContractManagement.update(nef, manifest, data)


@public
def destroy() -> None:
    ContractManagement.destroy()
