"""Converts between JSON-RPC's objects and eth-tester's, which have integers, bytes and snake_case names.

eth-tester refuses a field that it does not know, so each kind of object has a table of the fields to keep.
"""

from collections.abc import Callable, Mapping
from typing import Any

from eth_tester.exceptions import BlockNotFound  # type: ignore[import-untyped]

Fields = dict[str, Any]
BlockId = int | str

BLOCK_TAGS = ("latest", "pending", "earliest", "safe", "finalized")


def to_int(quantity: str) -> int:
    return int(quantity, 16)


def to_bytes(data: str) -> bytes:
    return bytes.fromhex(data[2:])


def to_data(value: bytes) -> str:
    return "0x" + bytes.hex(value)


def to_word(value: int) -> str:
    return f"0x{value:064x}"


def block_id(block: BlockId) -> str:
    if isinstance(block, int) and 0 <= block < 2**64:
        return hex(block)
    if block in BLOCK_TAGS:
        return str(block)
    raise BlockNotFound(f"No block found for block number: {block}")


class Table:
    """The fields of one kind of object, grouped by the function that converts them."""

    # Other names differ only in their case.
    RENAMED: Mapping[str, str] = {"coinbase": "miner"}

    def __init__(self, groups: Mapping[Callable[[Any], Any], str]) -> None:
        self.rows = [
            (name, self.rpc_name(name), convert) for convert, names in groups.items() for name in names.split()
        ]

    @classmethod
    def rpc_name(cls, name: str) -> str:
        first, *others = cls.RENAMED.get(name, name).split("_")
        return first + "".join(word.capitalize() for word in others)

    def from_rpc(self, source: Fields) -> Fields:
        return {name: convert(source[key]) for name, key, convert in self.rows if source.get(key) is not None}

    def to_rpc(self, source: Fields) -> Fields:
        return {key: convert(source[name]) for name, key, convert in self.rows if name in source}


def each(convert: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda values: [convert(value) for value in values]


def access_to_rpc(entry: tuple[bytes, tuple[int, ...]]) -> Fields:
    address, slots = entry
    return {"address": to_data(address), "storageKeys": [to_word(slot) for slot in slots]}


def access_from_rpc(entry: Fields) -> tuple[bytes, list[int]]:
    return to_bytes(entry["address"]), [to_int(slot) for slot in entry["storageKeys"]]


SENT_AUTHORIZATION = Table({hex: "chain_id nonce y_parity r s", to_data: "address"})
REQUEST = Table(
    {
        hex: "chain_id nonce value gas gas_price max_fee_per_gas max_priority_fee_per_gas",
        to_data: "from to data",
        each(access_to_rpc): "access_list",
        each(SENT_AUTHORIZATION.to_rpc): "authorization_list",
    }
)
AUTHORIZATION = Table({to_int: "chain_id nonce y_parity r s", to_bytes: "address"})
WITHDRAWAL = Table({to_int: "index validator_index amount", to_bytes: "address"})
POSITION = Table({to_int: "block_number transaction_index", to_bytes: "block_hash"})
TRANSACTION = Table({to_int: "type nonce value gas gas_price v r s", to_bytes: "hash from to"})
TYPED_TRANSACTION = Table(
    {
        to_int: "chain_id y_parity max_fee_per_gas max_priority_fee_per_gas max_fee_per_blob_gas",
        each(access_from_rpc): "access_list",
        each(to_bytes): "blob_versioned_hashes",
        each(AUTHORIZATION.from_rpc): "authorization_list",
    }
)
LOG = Table({to_int: "log_index", to_bytes: "transaction_hash address data", each(to_bytes): "topics"})
RECEIPT = Table(
    {
        to_int: "type status gas_used cumulative_gas_used effective_gas_price blob_gas_used blob_gas_price",
        to_bytes: "transaction_hash from to contract_address",
    }
)
BLOCK = Table(
    {
        to_int: "number timestamp size difficulty logs_bloom gas_limit gas_used base_fee_per_gas blob_gas_used "
        "excess_blob_gas",
        to_bytes: "hash parent_hash nonce sha3_uncles coinbase mix_hash extra_data state_root transactions_root "
        "receipts_root withdrawals_root parent_beacon_block_root requests_hash",
        each(to_bytes): "uncles",
        each(WITHDRAWAL.from_rpc): "withdrawals",
    }
)


def request(transaction: Fields) -> Fields:
    fields = REQUEST.to_rpc(transaction)
    if not transaction.get("to"):
        fields.pop("to", None)
    return fields


def is_impersonated(transaction: Fields) -> bool:
    """Whether the signature is the node's placeholder, which has the sender's address as its `r`."""
    return bool(transaction["r"] == int.from_bytes(transaction["from"], "big"))


def position(source: Fields, is_pending: bool) -> Fields:
    if is_pending:
        return {"block_hash": None, "block_number": None, "transaction_index": None}
    return POSITION.from_rpc(source)


def transaction(source: Fields, is_pending: bool) -> Fields:
    fields = {"type": 0, "to": b"", "data": to_bytes(source["input"])}
    fields |= TRANSACTION.from_rpc(source) | position(source, is_pending)
    if fields["type"] != 0:
        fields |= TYPED_TRANSACTION.from_rpc(source)
    elif is_impersonated(fields):
        # eth-tester takes a held transaction back only if `v` fits a byte, which it does not with a chain id in it.
        fields["v"] = 27
    return fields


def receipt(source: Fields, is_pending: bool) -> Fields:
    place = position(source, is_pending)
    log_type = "pending" if is_pending else "mined"
    fields: Fields = {"type": 0, "to": b"", "contract_address": None} | RECEIPT.from_rpc(source) | place
    fields["logs"] = [LOG.from_rpc(log) | place | {"type": log_type} for log in source["logs"]]
    # `state_root` is the receipt's first field in RLP, which has held the status since Byzantium.
    fields["state_root"] = to_bytes(source["root"]) if "root" in source else b"\x01" * fields["status"]
    return fields


def block(source: Fields, is_pending: bool) -> Fields:
    fields = BLOCK.from_rpc(source)
    # eth-tester requires both a total difficulty, which nodes no longer keep, and exactly 32 bytes of extra data.
    fields["total_difficulty"] = fields["difficulty"]
    fields["extra_data"] = fields["extra_data"].rjust(32, b"\0")
    fields["transactions"] = [
        to_bytes(it) if isinstance(it, str) else transaction(it, is_pending) for it in source["transactions"]
    ]
    return fields
