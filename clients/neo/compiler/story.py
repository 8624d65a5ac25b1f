"""Calls that build on each other, by accounts whose keys nobody has.

A transaction needs a signature, but a test invocation takes its signers on trust. So each call is
tried at the end of a script that repeats the deployment and every call that has halted since.
"""

from dataclasses import dataclass

from neo3.core.types import UInt160
from neo3.network.payloads.verification import Signer, WitnessScope
from neo3.vm import OpCode, ScriptBuilder

from compiler.building import Built
from support.rpc import PILA, Json, Node
from support.scripts import call
from support.twins import Twins

DATOSHI_PER_UNIT = 30
# The price of the caller's System.Contract.Call, and that instruction's length.
CALL_UNITS, SYSCALL_SIZE = 32_768, 5
CLEAR = ScriptBuilder().emit(OpCode.CLEAR).to_array()


@dataclass(frozen=True)
class Outcome:
    """What both nodes gave."""

    result: Json
    events: list[Json]
    # Each node words its own.
    faults: list[str]
    # From the method's entry to its return, without storage.
    units: int
    storage_fee: int


class Story:
    def __init__(self, neo_go: Node, contract: Built, signers: list[UInt160]) -> None:
        self.twins, self.script = Twins(neo_go), contract.deploy() + CLEAR
        self.sign_as(signers or [UInt160.zero()])
        self.hash = contract.hash(signers[0] if signers else UInt160.zero())

    def sign_as(self, signers: list[UInt160]) -> None:
        """The first must stay the same, as the contract's hash depends on it."""
        self.signers = [Signer(it, WitnessScope.GLOBAL).to_json() for it in signers]

    def call(self, method: str, *arguments: object) -> Outcome:
        step = call(self.hash, method, *arguments)
        before, after = (
            PILA.result("invokescript", self.script + it, self.signers, True)
            for it in (step[:-SYSCALL_SIZE], step)
        )
        assert before["state"] == "HALT", before["exception"]
        request = "invokescript", self.script + step, self.signers
        self.twins.agreed(*request)

        storage_fee = storage_fee_of(after) - storage_fee_of(before)
        fee = int(after["gasconsumed"]) - int(before["gasconsumed"]) - storage_fee
        units, fraction = divmod(fee - CALL_UNITS * DATOSHI_PER_UNIT, DATOSHI_PER_UNIT)
        assert fraction == 0, fee
        if after["state"] == "FAULT":
            faults = [after["exception"], self.twins.neo_go.result(*request)["exception"]]
            return Outcome(None, [], faults, units, storage_fee)
        self.script += step + CLEAR
        (result,) = after["stack"]
        events = after["notifications"][len(before["notifications"]) :]
        return Outcome(result, events, [], units, storage_fee)


def storage_fee_of(invocation: Json) -> int:
    return int(invocation["diagnostics"]["storagefee"])
