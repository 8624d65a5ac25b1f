"""Turns the node's errors into the exceptions that suites written for `PyEVMBackend` expect."""

from contextlib import suppress

import eth_abi.abi
import eth_utils.exceptions
from eth_abi.exceptions import DecodingError
from eth_tester.exceptions import BlockNotFound, TransactionFailed, ValidationError  # type: ignore[import-untyped]

from pila import RpcError

from .formats import to_bytes

REVERTED = 3
FAILED = -32000
REJECTED = -32003
INVALID_PARAMS = -32602

# geth gives these refusals the same code as a halt, so only the words tell them apart.
REFUSALS = ("intrinsic gas", "max fee per", "max priority fee", "max initcode", "nonce too", "transaction type")

# The selector of `Error(string)`.
ERROR_STRING = bytes.fromhex("08c379a0")


class InvalidTransaction(ValidationError, eth_utils.exceptions.ValidationError):  # type: ignore[misc]
    """The transaction cannot enter a block. eth-tester and py-evm each have a class for that, and suites catch both."""


def revert_data(error: RpcError) -> bytes:
    return to_bytes(error.data) if isinstance(error.data, str) else b""


def revert_message(data: bytes) -> str:
    """The reason, or else the `repr` of the data, which web3 parses to find panics and offchain lookups."""
    if data.startswith(ERROR_STRING):
        with suppress(DecodingError, OverflowError, UnicodeDecodeError):
            return str(eth_abi.abi.decode(["string"], data[len(ERROR_STRING) :])[0])
    return repr(data)


def translate(method: str, error: RpcError) -> Exception | None:
    """Returns None for an error that has no counterpart, such as a fork's remote node being down."""
    failure: Exception | None = None
    is_refusal = error.code in (REJECTED, INVALID_PARAMS) or error.message.startswith(REFUSALS)
    if error.message == "header not found":
        failure = BlockNotFound("No block found for that block number")
    elif error.code == REVERTED and method == "eth_estimateGas":
        # web3 looks for the data of an estimate's revert in an inner exception, and decodes the reason itself.
        failure = TransactionFailed(Exception(revert_data(error)))
    elif error.code == REVERTED:
        failure = TransactionFailed(revert_message(revert_data(error)))
    elif method in ("eth_call", "eth_estimateGas"):
        if is_refusal:
            failure = InvalidTransaction(error.message)
        elif error.code == FAILED:
            failure = TransactionFailed(error.message)
    elif method.endswith("Transaction") and (is_refusal or error.code == FAILED):
        failure = InvalidTransaction(error.message)
    return failure
