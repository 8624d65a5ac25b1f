"""`PyEVMBackend`'s default keys and genesis, and the node's options for them."""

import json
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from eth_account.hdaccount import key_from_seed, seed_from_mnemonic
from eth_keys.datatypes import PrivateKey
from eth_tester.backends.common import merge_genesis_overrides  # type: ignore[import-untyped]
from eth_utils.crypto import keccak

from .formats import Fields, to_data, to_word

State = Mapping[bytes, Mapping[str, Any]]

# web3's `EthereumTesterProvider` reports this chain id without asking the back end.
CHAIN_ID = 131277322940537
GAS_LIMIT = 30_029_122
EMPTY_TRIE_ROOT = keccak(b"\x80")

NODE_OPTIONS: Fields = {
    "chain_id": CHAIN_ID,
    "hardfork": "prague",
    "gas_limit": GAS_LIMIT,
    "accounts": 0,
    "distinct_timestamps": True,
    "disable_default_create2_deployer": True,
    # eth-tester decides when to mine, and expects a block's transactions in the order in which it sent them.
    "no_mining": True,
    "order": "fifo",
}

# The genesis parameters that the node has an option for.
OPTION_OF_PARAMETER = {"gas_limit": "gas_limit", "timestamp": "timestamp", "base_fee_per_gas": "base_fee"}


# Deriving a public key takes milliseconds, and suites make a back end for each test.
@lru_cache(maxsize=16)
def account_keys(count: int | None, mnemonic: str | None, hd_path: str | None) -> tuple[PrivateKey, ...]:
    indices = range(count or 10)
    if not mnemonic:
        return tuple(PrivateKey((index + 1).to_bytes(32, "big")) for index in indices)
    seed = seed_from_mnemonic(mnemonic, "")
    path = hd_path or "m/44'/60'/0'"
    return tuple(PrivateKey(key_from_seed(seed, f"{path}/{index}")) for index in indices)


def state(keys: tuple[PrivateKey, ...], overrides: Mapping[str, Any] | None) -> dict[bytes, Fields]:
    return {
        key.public_key.to_canonical_address(): merge_genesis_overrides(
            {"balance": 10**24, "nonce": 0, "code": b"", "storage": {}}, overrides or {}
        )
        for key in keys
    }


def parameters(overrides: Mapping[str, Any] | None) -> Fields:
    defaults = {
        "gas_limit": GAS_LIMIT,
        "timestamp": int(time.time()),
        "coinbase": bytes(20),
        "difficulty": 0,
        "extra_data": b"",
        "mix_hash": bytes(32),
        "nonce": bytes(8),
        "receipt_root": EMPTY_TRIE_ROOT,
        "transaction_root": EMPTY_TRIE_ROOT,
    }
    return dict(merge_genesis_overrides(defaults, overrides or {}))


def node_options(genesis_parameters: Mapping[str, Any], vm_configuration: Any) -> Fields:
    options = dict(NODE_OPTIONS)
    defaults = parameters(None)
    for name, value in genesis_parameters.items():
        if name in OPTION_OF_PARAMETER:
            options[OPTION_OF_PARAMETER[name]] = value
        elif name not in defaults or value != defaults[name]:
            raise ValueError(f"genesis_parameters cannot change {name}, only {', '.join(OPTION_OF_PARAMETER)}")
    if vm_configuration is not None:
        if [start for start, _ in vm_configuration] != [0]:
            raise ValueError("vm_configuration must have one fork, which starts at block 0")
        options["hardfork"] = vm_configuration[0][1].fork
    return options


def dump(accounts: State) -> str:
    """The accounts as the parameter of `anvil_loadState`."""
    dumped = {
        to_data(address): {
            "balance": hex(account.get("balance", 0)),
            "nonce": account.get("nonce", 0),
            "code": to_data(account.get("code", b"")),
            "storage": {to_word(slot): to_word(value) for slot, value in account.get("storage", {}).items()},
        }
        for address, account in accounts.items()
    }
    return to_data(json.dumps({"accounts": dumped}).encode())
