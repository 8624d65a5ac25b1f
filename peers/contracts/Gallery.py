"""The minting half of a NEP-11 token."""

from boa3.sc import runtime, storage
from boa3.sc.compiletime import NeoMetadata, public
from boa3.sc.contracts import ContractManagement, CryptoLib, StdLib
from boa3.sc.types import UInt160
from boa3.sc.utils import CreateNewEvent, call_contract, to_bytes

on_transfer = CreateNewEvent(
    [("from", UInt160 | None), ("to", UInt160 | None), ("amount", int), ("tokenId", bytes)],
    "Transfer",
)


class Picture:
    def __init__(self, owner: UInt160, name: str, edition: int) -> None:
        self.owner = owner
        self.name = name
        self.image = "ipfs://gallery/" + StdLib.itoa(edition) + ".png"
        self.edition = edition


def metadata() -> NeoMetadata:
    meta = NeoMetadata()
    meta.add_permission(methods=["onNEP11Payment"])
    return meta


@public(name="balanceOf", safe=True)
def balance_of(owner: UInt160) -> int:
    assert len(owner) == 20, "that is no account"
    return storage.get_int(b"b" + owner)


@public
def create(owner: UInt160, name: str) -> bytes:
    assert runtime.check_witness(owner), "the owner has not signed"
    assert len(name) > 0 and len(name) <= 64, "a name has 1 to 64 bytes"
    edition = storage.get_int(b"supply") + 1
    storage.put_int(b"supply", edition)
    token = CryptoLib.sha256(runtime.executing_script_hash + to_bytes(edition))
    storage.put(b"t" + token, StdLib.serialize(Picture(owner, name, edition)))
    storage.put_int(b"b" + owner, balance_of(owner) + 1)
    storage.put_int(b"o" + owner + token, 0)
    on_transfer(None, owner, 1, token)
    if ContractManagement.get_contract(owner) is not None:
        call_contract(owner, "onNEP11Payment", [None, 1, token, None])
    return token
