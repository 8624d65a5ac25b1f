"""Votes on proposals, weighted by the voter's NEO."""

from typing import cast

from boa3.sc import runtime, storage
from boa3.sc.compiletime import public
from boa3.sc.contracts import NeoToken
from boa3.sc.types import FindOptions, UInt160
from boa3.sc.utils import CreateNewEvent, to_bytes, to_int

on_voted = CreateNewEvent([("proposal", bytes), ("voter", UInt160), ("weight", int)], "Voted")


@public
def vote(voter: UInt160, proposal: bytes, choice: int) -> None:
    assert runtime.check_witness(voter), "the voter has not signed"
    assert choice >= 0 and choice <= 9, "there is no such choice"
    voted = b"v" + proposal + b"/" + voter
    assert not storage.get_bool(voted), "the account has voted"
    storage.put_bool(voted, True)
    weight = NeoToken.balanceOf(voter)
    tally = b"t" + proposal + b"/" + to_bytes(choice)
    storage.put_int(tally, storage.get_int(tally) + weight)
    on_voted(proposal, voter, weight)


@public(safe=True)
def turnout(proposal: bytes) -> int:
    total = 0
    context = storage.get_read_only_context()
    tallies = storage.find(b"t" + proposal + b"/", context, FindOptions.VALUES_ONLY)
    while tallies.next():
        total += to_int(cast(bytes, tallies.value))
    return total
