"""An N3 or Legacy chain in memory, for tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import _pila
from ._arguments import Path, code_of, wrong_type
from ._errors import Fault, printable


class Address(str):
    """An account or a contract. A contract gets it as a script hash, wherever it stands in the arguments.

    It is made from an address, a script hash or a development account's name, and equals the text of its address.
    """

    def __new__(cls, text: str, *, legacy: bool = False) -> "Address":
        if not isinstance(text, str):
            raise wrong_type("an address", "a str", text)
        return super().__new__(cls, _pila.address_of(text, legacy or _is_legacy(text)))

    def __bytes__(self) -> bytes:
        """The script hash as contracts store it."""
        return _pila.script_hash_of(self, _is_legacy(self))

    @property
    def script_hash(self) -> str:
        """The script hash as tools show it."""
        return "0x" + bytes(self)[::-1].hex()


def _is_legacy(text: str) -> bool:
    return len(text) == 34 and text.startswith("A")


class Accounts(NamedTuple):
    """The development accounts. The committee has all the NEO and GAS, and pays the fees of any that cannot."""

    committee: Address
    alice: Address
    bob: Address
    carol: Address
    dave: Address
    erin: Address


class Event(NamedTuple):
    """A notification. On Legacy its name is its first value, and the others are as the machine has them."""

    contract: Address
    name: str
    args: list[Any]


@dataclass(frozen=True)
class Invocation:
    """What a call or a transaction has done. Amounts of GAS are in datoshi."""

    value: Any
    events: list[Event]
    logs: list[str]
    gas: int
    fee: int
    """The system fee and the network fee; 0 if nothing was sent."""
    transaction: str | None
    """The hash; None for a call, and for a transfer that returns false and so is not sent."""
    missing_witnesses: list[str]
    """A sentence on each witness that a contract asked for and did not get."""


Signers = Sequence["str | Contract"] | str | None


def _invocation(outcome: dict[str, Any]) -> Invocation:
    # The sentences end in advice on the command's flags.
    missing = [re.sub(r"; see --\w+$", "", sentence) for sentence in outcome["missing_witnesses"]]
    if outcome["fault"] is not None:
        raise Fault(outcome["fault"], outcome["stack_trace"], missing, outcome["gas"])
    events = [Event(*event) for event in outcome["events"]]
    return Invocation(
        outcome["value"], events, outcome["logs"], outcome["gas"], outcome["fee"], outcome["transaction"], missing
    )


class Method:
    """A contract's method. Calling it returns its result, from a transaction unless the method is safe."""

    def __init__(self, neo: "Neo", contract: str, name: str, is_safe: bool) -> None:
        self._neo = neo
        self._target = (contract, name)
        self._is_safe = is_safe

    def __call__(self, *args: object, signers: Signers = None, gas: int | None = None) -> Any:
        return self._invoke(args, not self._is_safe, signers, gas).value

    def call(self, *args: object, signers: Signers = None, gas: int | None = None) -> Invocation:
        """Runs a test invocation, which changes nothing."""
        return self._invoke(args, False, signers, gas)

    def send(self, *args: object, signers: Signers = None, gas: int | None = None) -> Invocation:
        """Sends a transaction, in a block of its own."""
        return self._invoke(args, True, signers, gas)

    def _invoke(self, args: tuple[object, ...], is_sent: bool, signers: Signers, gas: int | None) -> Invocation:
        return _invocation(self._neo._chain.invoke(self._target, args, is_sent, self._neo._signers(signers), gas))


class Contract:
    """A contract whose methods are its attributes. `contract["from"]` names any of them."""

    # Python would otherwise iterate through `__getitem__`.
    __iter__ = None

    def __init__(self, neo: "Neo", name: str) -> None:
        self._neo = neo
        self.address: Address = neo._chain.contract(name)[0]

    def _methods(self) -> list[tuple[str, bool]]:
        # An update or a revert may have changed them.
        return self._neo._chain.contract(self._name())[1]

    def _name(self) -> str:
        return self.address.script_hash

    def __getitem__(self, name: str) -> Method:
        methods = self._methods()
        overloads = [is_safe for own, is_safe in methods if own == name]
        # A Legacy contract without an ABI lists none, and takes any.
        if methods and not overloads:
            raise KeyError(name)
        return Method(self._neo, self._name(), name, bool(overloads) and all(overloads))

    def __getattr__(self, name: str) -> Method:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError:
            known = printable(", ".join(own for own, _ in self._methods() if not own.startswith("_")))
            raise AttributeError(f"the contract has no method {name}; it has: {known}") from None

    def __dir__(self) -> list[str]:
        return ["address", *{name for name, _ in self._methods()}]

    def __repr__(self) -> str:
        return f"<Contract {self._name()}>"


class Neo:
    """A new N3 chain, or with `legacy` a Legacy one. An invocation that faults raises `Fault`."""

    def __init__(self, *, legacy: bool = False, coverage: _pila.Coverage | None = None) -> None:
        if not isinstance(legacy, bool):
            raise wrong_type("legacy", "a bool", legacy)
        if not isinstance(coverage, _pila.Coverage | None):
            raise wrong_type("coverage", "a pila.Coverage", coverage)
        if legacy and coverage is not None:
            raise ValueError("coverage is for N3")
        self._chain = _pila.Chain(legacy, coverage)
        self._is_legacy = legacy
        self.accounts = Accounts(*(Address(name, legacy=legacy) for name in Accounts._fields))
        self.signers: Signers = self.accounts.committee
        """Who signs where a call names nobody. The first is the sender."""

    def _signers(self, given: Signers) -> list[str]:
        def checked(signer: object) -> str:
            signer = signer.address if isinstance(signer, Contract) else signer
            if not isinstance(signer, str):
                raise wrong_type("each of signers", "an address or an account's name", signer)
            account, colon, scopes = signer.partition(":")
            try:
                return _pila.address_of(account, self._is_legacy) + colon + scopes
            except ValueError as error:
                raise ValueError(f"signers: {error}") from None

        signers = self.signers if given is None else given
        if not isinstance(signers, list | tuple):
            return [checked(signers)]
        if not signers:
            raise ValueError("signers: there must be at least a sender")
        return [checked(signer) for signer in signers]

    def deploy(
        self,
        code: Path,
        data: object = None,
        *,
        contract: str | None = None,
        signers: Signers = None,
        gas: int | None = None,
    ) -> Contract:
        """Deploys a NEF or AVM file, or a C# or Java source or project. `contract` chooses among several.

        On N3, `data` is passed to the contract's `_deploy`.
        """
        return Contract(self, self._deploy(code, data, contract, None, signers, gas)["deployed"])

    def update(
        self,
        deployed: Contract,
        code: Path,
        data: object = None,
        *,
        contract: str | None = None,
        signers: Signers = None,
        gas: int | None = None,
    ) -> Invocation:
        """N3: replaces a contract through its method `update`."""
        return _invocation(self._deploy(code, data, contract, _name_of(deployed), signers, gas))

    def _deploy(
        self,
        code: Path,
        data: object,
        contract: str | None,
        updated: str | None,
        signers: Signers,
        gas: int | None,
    ) -> dict[str, Any]:
        if self._is_legacy and (data is not None or updated):
            raise ValueError("data and update are for N3")
        args = () if data is None else (data,)
        outcome = self._chain.deploy(code_of(code, contract), args, updated, self._signers(signers), gas)
        _invocation(outcome)
        return outcome

    def contract(self, name: str) -> Contract:
        """A contract by its name, script hash or address. N3's tokens are "NEO" and "GAS"."""
        if not isinstance(name, str):
            raise wrong_type("name", "a str", name)
        return Contract(self, name.script_hash if isinstance(name, Address) else name)

    def storage(self, contract: Contract, prefix: bytes = b"") -> dict[bytes, bytes]:
        """The keys of a contract's storage that start with a prefix, in order, with their values."""
        return dict(self._chain.storage(_name_of(contract), prefix))

    def set_storage(self, contract: Contract, key: bytes, value: bytes | None) -> None:
        """N3: sets a key without a transaction. None deletes it."""
        self._chain.set_storage(_name_of(contract), key, value)

    @property
    def height(self) -> int:
        """The index of the last block."""
        return self._chain.head()[0]

    @property
    def time(self) -> int:
        """The time of the last block as contracts see it: in milliseconds on N3, and in seconds on Legacy."""
        return self._chain.head()[1]

    def mine(self, blocks: int = 1, *, seconds: int = 0) -> None:
        """Moves the clock ahead by some seconds, and then mines empty blocks."""
        self._chain.mine(blocks, seconds)

    def snapshot(self) -> int:
        """Saves the chain with its clock, and returns an id for `revert`."""
        return self._chain.snapshot()

    def revert(self, snapshot: int) -> None:
        """Goes back to a snapshot. That one stays, and the later ones are dropped."""
        self._chain.revert(snapshot)


def _name_of(contract: Contract) -> str:
    if not isinstance(contract, Contract):
        raise wrong_type("contract", "a Contract", contract)
    return contract._name()
