"""The scripts that transactions carry, and the contracts that they call."""

import json
from base64 import b64encode
from typing import Any

from neo3.contracts.utils import get_contract_hash
from neo3.core import cryptography
from neo3.core.types import UInt160
from neo3.vm import ScriptBuilder

from support.accounts import ALICE, Account
from support.privnet import BUILD


def native(name: str) -> UInt160:
    return get_contract_hash(UInt160.zero(), 0, name)


MANAGEMENT, LEDGER = native("ContractManagement"), native("LedgerContract")
NEO, GAS, POLICY = native("NeoToken"), native("GasToken"), native("PolicyContract")
ROLES, ORACLE, NOTARY = native("RoleManagement"), native("OracleContract"), native("Notary")
TREASURY = native("Treasury")

ONE_GAS = 10**8


def call(contract: UInt160, method: str, *arguments: Any) -> bytes:
    builder = ScriptBuilder()
    builder.emit_contract_call_with_args(contract, method, list(arguments))
    return builder.to_array()


def listing(contract: UInt160, method: str, *arguments: Any) -> bytes:
    """Calls a method that returns an iterator, and leaves its items in an array."""
    builder = ScriptBuilder()
    builder.emit_contract_call_with_args_and_unwrap_iterator(contract, method, list(arguments))
    return builder.to_array()


def transfer(token: UInt160, sender: Account, to: UInt160, amount: int, data: Any = None) -> bytes:
    return call(token, "transfer", sender.hash, to, amount, data)


class Contract:
    """One that Alice deploys."""

    def __init__(self, source: str, name: str, group: Account | None = None) -> None:
        self.nef = (BUILD / f"{source}.nef").read_bytes()
        self.hash = get_contract_hash(ALICE.hash, int.from_bytes(self.nef[-4:], "little"), name)
        manifest = json.loads((BUILD / f"{source}.manifest.json").read_text()) | {"name": name}
        if group:
            signature = b64encode(cryptography.sign(self.hash.to_array(), group.secret)).decode()
            manifest["groups"] = [{"pubkey": str(group.key), "signature": signature}]
        self.manifest = json.dumps(manifest)

    def deploy(self, data: Any = None) -> bytes:
        return call(MANAGEMENT, "deploy", self.nef, self.manifest, data)
