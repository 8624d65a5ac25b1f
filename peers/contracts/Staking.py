"""Takes stakes of GAS, and shares out among them a reward for each stake that comes later."""

from typing import Any, cast

from boa3.sc import runtime, storage
from boa3.sc.compiletime import public
from boa3.sc.contracts import GasToken, StdLib
from boa3.sc.types import UInt160
from boa3.sc.utils import CreateNewEvent

SCALE = 1_000_000_000_000_000_000

on_staked = CreateNewEvent([("from", UInt160), ("amount", int), ("earned", int)], "Staked")


@public(name="onNEP17Payment")
def on_payment(sender: UInt160, amount: int, data: Any) -> None:
    assert runtime.calling_script_hash == GasToken.hash and amount > 0, "stake some GAS"
    total = storage.get_int(b"total")
    per_share = storage.get_int(b"perShare")
    if total > 0:
        per_share += 5_000 * SCALE // total

    stored = storage.get(b"s" + sender)
    stake = [0, 0, 0]
    if len(stored) > 0:
        stake = cast(list[int], StdLib.deserialize(stored))
    earned = stake[2] + stake[0] * (per_share - stake[1]) // SCALE
    storage.put(b"s" + sender, StdLib.serialize([stake[0] + amount, per_share, earned]))
    storage.put_int(b"total", total + amount)
    storage.put_int(b"perShare", per_share)
    on_staked(sender, amount, earned)
