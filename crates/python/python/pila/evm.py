"""An EVM with its state in memory, for simulations and tests."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from . import _pila
from ._arguments import Path, code_of, wrong_type
from ._errors import printable
from ._pila import Function, Receipt

__all__ = ["Call", "Contract", "Evm", "Function", "Log", "Receipt"]


class HasAddress(Protocol):
    """A contract, or an account of another library's."""

    @property
    def address(self) -> str: ...


AddressLike = str | bytes | HasAddress
AbiLike = Path | Sequence[str] | Sequence[Mapping[str, Any]] | Mapping[str, Any]


@dataclass(frozen=True)
class Log:
    """An event. Its `name` is None, and it has no `args`, if no known ABI has it."""

    address: str
    topics: tuple[bytes, ...]
    data: bytes
    name: str | None
    args: dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A call in a trace, with the calls that it has made. Printing it shows the tree."""

    label: str
    """The contract, the function and its arguments."""
    result: str
    """What it has returned, or why it has failed."""
    gas_used: int
    has_failed: bool
    calls: list["Call"] = field(default_factory=list)

    @classmethod
    def _tree(cls, rows: list[tuple[int, str, str, int, bool]]) -> "Call":
        root = cls("", "", 0, False)
        callers = [(-1, root)]
        for depth, *fields in rows:
            while callers[-1][0] >= depth:
                callers.pop()
            call = cls(*fields)  # type: ignore[arg-type]
            callers[-1][1].calls.append(call)
            callers.append((depth, call))
        return root.calls[0] if root.calls else root

    def walk(self) -> Iterator[tuple[int, "Call"]]:
        """This call and all below it, in order, each with its depth."""
        waiting = [(0, self)]
        while waiting:
            depth, call = waiting.pop()
            yield depth, call
            waiting.extend((depth + 1, inner) for inner in reversed(call.calls))

    def __str__(self) -> str:
        def line(depth: int, call: Call) -> str:
            result = f" -> {call.result}" if call.result else ""
            return printable(f"{'  ' * depth}{call.label}{result} [{call.gas_used:,} gas]")

        return "\n".join(line(depth, call) for depth, call in self.walk())


def _abi_of(abi: AbiLike) -> _pila.Abi:
    if isinstance(abi, str) and abi.lstrip().startswith(("[", "{")):
        return _pila.Abi.parse(abi)
    if isinstance(abi, str | os.PathLike):
        return _pila.Abi.read(abi)
    if not isinstance(abi, list | tuple | dict):
        raise wrong_type("abi", "a list, a path or JSON", abi)
    try:
        return _pila.Abi.parse(json.dumps(abi))
    except TypeError as error:
        raise TypeError(f"abi: {error}") from None


class Contract:
    """A contract whose functions are its attributes. `contract["f(uint256)"]` names one by its signature."""

    # Python would otherwise iterate through `__getitem__`.
    __iter__ = None

    def __init__(self, evm: "Evm", address: str, abi: _pila.Abi) -> None:
        self.address = address
        self._evm = evm
        self._abi = abi

    def __getitem__(self, name: str) -> Function:
        return Function(self._evm, self.address, self._abi, name)

    def __getattr__(self, name: str) -> Function:
        # Copying asks for special names before the attributes are set.
        if name.startswith("__"):
            raise AttributeError(name)
        try:
            function = self.__dict__[name] = self[name]
        except KeyError:
            known = printable(", ".join(self._abi.signatures())) or "none, as no ABI is known"
            raise AttributeError(f"the contract has no function {name}; it has: {known}") from None
        return function

    def __dir__(self) -> list[str]:
        return ["address", *{signature.split("(")[0] for signature in self._abi.signatures()}]

    def __repr__(self) -> str:
        return f"<Contract {self.address}>"


class Evm(_pila.Simulator):
    """An EVM with ten funded accounts. Gas costs nothing, any address may send, and there are no blocks.

    A transaction that fails raises `Revert`, and changes nothing. Threads may share one `Evm`, but take turns on it.
    """

    # A misspelt attribute, such as `time` for `timestamp`, must not be set in silence.
    __slots__ = ("__weakref__",)

    def deploy(
        self,
        code: Path | bytes,
        *args: object,
        contract: str | None = None,
        abi: AbiLike | None = None,
        sender: AddressLike | None = None,
        value: int | None = None,
        gas: int | None = None,
    ) -> Contract:
        """Deploys creation code, an artifact or a source, with any libraries. `contract` chooses among several."""
        given = None if abi is None else _abi_of(abi)
        return Contract(self, *self._deploy(*code_of(code, contract), given, args, (sender, value, gas)))

    def at(self, address: AddressLike, abi: AbiLike) -> Contract:
        """The contract at an address. Its ABI may be a list of signatures."""
        parsed = _abi_of(abi)
        return Contract(self, self._describe(address, parsed), parsed)
