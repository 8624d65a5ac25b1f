"""The package's exceptions, and the messages that it passes on."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._pila import Recording
    from .evm import Call


def printable(text: str) -> str:
    """Escapes control characters, with which a contract's text could command a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def warn(text: str) -> None:
    warnings.warn(printable(text), stacklevel=2)


def console_log(text: str) -> None:
    print("console.log:", printable(text))


def _with_lines(reason: str, stack_trace: Sequence[str], notes: Sequence[str] = ()) -> str:
    return "\n  ".join(map(printable, [reason, *(f"at {frame}" for frame in stack_trace), *notes]))


class Error(Exception):
    """pila could not do what was asked, or a contract has failed."""


class RpcError(Error):
    """A node's error in JSON-RPC."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(code, message, data)
        self.code = code
        self.message = message
        self.data = data

    def __str__(self) -> str:
        return printable(self.message)


class Revert(Error):
    """A transaction on the EVM has reverted or halted, and so changed nothing."""

    def __init__(self, reason: str, data: bytes, gas_used: int, recording: "Recording | None" = None) -> None:
        super().__init__(reason, data, gas_used)
        self.reason = reason
        """The message, the panic or the custom error with its arguments; or the cause of a halt."""
        self.data = data
        self.gas_used = gas_used
        self._recording = recording

    @cached_property
    def stack_trace(self) -> list[str]:
        """The functions and source lines, innermost first; empty if no sources are known."""
        return self._recording.stack_trace() if self._recording else []

    @cached_property
    def trace(self) -> "Call | None":
        """The tree of calls; None if the transaction has used over 200 million gas."""
        return self._recording.trace() if self._recording else None

    def __str__(self) -> str:
        return _with_lines(self.reason, self.stack_trace)

    def __reduce__(self) -> tuple[Any, ...]:
        # A recording cannot be pickled, as it must be to leave a worker process.
        return type(self), self.args, {"stack_trace": self.stack_trace}


class Fault(Error):
    """An invocation on NeoVM has faulted. Unless it did so only in its block, nothing was sent."""

    def __init__(self, reason: str, stack_trace: list[str], missing_witnesses: list[str], gas: int) -> None:
        super().__init__(reason, stack_trace, missing_witnesses, gas)
        self.reason = reason
        self.stack_trace = stack_trace
        """The functions and source lines, innermost first; empty if no sources are known."""
        self.missing_witnesses = missing_witnesses
        """A sentence on each witness that a contract asked for and did not get."""
        self.gas = gas

    def __str__(self) -> str:
        return _with_lines(self.reason, self.stack_trace, self.missing_witnesses)
