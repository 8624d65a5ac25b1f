"""The yardstick's bytes and units, beside nccs's."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from compiler.story import CALL_UNITS


@dataclass(frozen=True)
class Figure:
    contract: str
    case: str
    ours: int
    theirs: int

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


def mean(cases: Iterable[Figure], added: int = 0) -> float:
    return geometric_mean((it.ours + added) / (it.theirs + added) for it in cases)


def total(sizes: list[Figure]) -> Figure:
    return Figure("All", "", sum(it.ours for it in sizes), sum(it.theirs for it in sizes))


def table(sizes: list[Figure], units: list[Figure]) -> str:
    lines = [
        "| Contract | nccs's bytes | pila's | Ratio | Units | Worst case | With the caller's fee |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for size in (*sizes, total(sizes)):
        cases = [it for it in units if size.contract in (it.contract, "All")]
        lines.append(
            f"| {size.contract} | {size.theirs:,} | {size.ours:,} | {size.ratio:.2f}"
            f" | {mean(cases):.3f} | {max(it.ratio for it in cases):.3f}"
            f" | {mean(cases, CALL_UNITS):.3f} |"
        )
    worst = max(units, key=lambda it: it.ratio)
    lines.append(f"\nThe worst is {worst.case}: {worst.ours:,} units against {worst.theirs:,}.\n")
    return "\n".join(lines)
