"""Names such as `shop.example.neo`, each with an owner and a target.

Only the owner of a name may register one below it.
"""

from typing import cast

from boa3.sc import runtime, storage
from boa3.sc.compiletime import public
from boa3.sc.contracts import CryptoLib, StdLib
from boa3.sc.types import UInt160
from boa3.sc.utils import CreateNewEvent, to_bytes

YEAR = 365 * 24 * 3600 * 1000

on_registered = CreateNewEvent([("name", str), ("owner", UInt160)], "Registered")


class Domain:
    def __init__(self, owner: UInt160, expiry: int, target: str) -> None:
        self.owner = owner
        self.expiry = expiry
        self.target = target


@public
def register(name: str, owner: UInt160, target: str) -> bool:
    labels = StdLib.string_split(name, ".")
    for label in labels:
        assert is_label(to_bytes(label)), "the name is malformed"
    assert runtime.check_witness(owner), "the owner has not signed"
    if len(labels) > 1:
        parent = find(name[len(labels[0]) + 1 :])
        assert parent is not None, "there is no such parent"
        assert runtime.check_witness(cast(Domain, parent).owner), "its owner has not signed"
    if find(name) is not None:
        return False
    key = CryptoLib.ripemd160(to_bytes(name))
    storage.put(b"d" + key, StdLib.serialize(Domain(owner, runtime.time + YEAR, target)))
    storage.put_str(b"o" + owner + key, name)
    on_registered(name, owner)
    return True


@public(safe=True)
def resolve(name: str) -> str | None:
    domain = find(name)
    return None if domain is None else cast(Domain, domain).target


def find(name: str) -> Domain | None:
    stored = storage.get(b"d" + CryptoLib.ripemd160(to_bytes(name)))
    if len(stored) == 0:
        return None
    domain = cast(Domain, StdLib.deserialize(stored))
    expiry: int = domain.expiry
    return domain if expiry > runtime.time else None


def is_label(label: bytes) -> bool:
    if len(label) == 0 or len(label) > 63:
        return False
    for at in range(len(label)):
        code: int = label[at]
        is_inner = at > 0 and at < len(label) - 1
        if not (code >= 97 and code <= 122 or code >= 48 and code <= 57 or code == 45 and is_inner):
            return False
    return True
