"""The yardstick's cases give their answers on both nodes, for less than nccs's builds take."""

import csv
import json
import unittest
from collections.abc import Iterator

from neo3.core.types import UInt160

from compiler.building import SHARED, Built, build
from compiler.figures import Figure, mean, table, total
from compiler.items import actual, actual_events, expected, value_of
from compiler.story import Outcome, Story
from support.neo_go import follower
from support.privnet import BUILD
from support.rpc import Json, Node

YARDSTICK = SHARED / "compiler/yardstick"
CASES = json.loads((YARDSTICK / "cases.json").read_text())
SOURCES = sorted((YARDSTICK / "contracts").glob("*.cs"))
DATOSHI_PER_BYTE = 100_000


def rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((YARDSTICK / name).read_text().splitlines()))


GAS = {(row["contract"], row["case"]): row for row in rows("gas.csv")}

Played = tuple[str, Json, Outcome]


def play(neo_go: Node, contracts: dict[str, Built]) -> Iterator[Played]:
    for name, contract in sorted(contracts.items()):
        story = Story(neo_go, contract, [UInt160.from_string(it) for it in CASES[name]["signers"]])
        for case in CASES[name]["cases"]:
            yield name, case, story.call(case["method"], *map(value_of, case["args"]))


def without_offsets(manifest: Json) -> Json:
    """Also without `extra`, and `_initialize`, whose work pila leaves to each method."""
    listed = manifest["abi"]["methods"]
    methods = [it | {"offset": None} for it in listed if it["name"] != "_initialize"]
    return manifest | {"extra": None, "abi": manifest["abi"] | {"methods": methods}}


class Yardstick(unittest.TestCase):
    maxDiff = None
    neo_go: Node
    built: dict[str, Built]
    played: list[Played]

    @classmethod
    def setUpClass(cls) -> None:
        cls.neo_go = cls.enterClassContext(follower())
        cls.built = build("yardstick", *SOURCES)
        cls.played = list(play(cls.neo_go, cls.built))

    def check(self, played: list[Played]) -> None:
        self.assertEqual(len(played), 55)
        for name, case, outcome in played:
            with self.subTest(contract=name, case=case["id"]):
                if "fault" in case:
                    saying = [case["fault"] in it for it in outcome.faults]
                    self.assertEqual(saying, [True, True], outcome)
                    continue
                self.assertEqual(outcome.faults, [])
                self.assertEqual(actual(outcome.result), expected(value_of(case["expect"])))
                events = expected(value_of(case.get("events", [])))
                self.assertEqual(actual_events(outcome.events), events)
                stored = int(GAS[name, case["id"]]["storage_bytes"])
                self.assertEqual(outcome.storage_fee, stored * DATOSHI_PER_BYTE)

    def test_every_case_passes(self) -> None:
        self.check(self.played)

    def test_every_case_passes_unoptimised(self) -> None:
        self.check(list(play(self.neo_go, build("yardstick-plain", "--no-optimize", *SOURCES))))

    def test_manifests_equal_those_of_nccs(self) -> None:
        self.assertCountEqual(self.built, CASES)
        for name, contract in self.built.items():
            with self.subTest(name):
                theirs = json.loads((YARDSTICK / f"nccs/{name}.manifest.json").read_text())
                self.assertEqual(without_offsets(contract.manifest), without_offsets(theirs))

    def test_units_are_counted_as_the_yardstick_counts_them(self) -> None:
        theirs = {nef.stem: Built.read(nef) for nef in (YARDSTICK / "nccs").glob("*.nef")}
        counted = self.units(list(play(self.neo_go, theirs)))
        self.assertEqual(len(counted), 40)
        self.assertEqual([it for it in counted if it.ours != it.theirs], [])

    def test_bytes_and_units_are_within_their_limits(self) -> None:
        units = self.units(self.played)
        sizes = [
            Figure(row["contract"], "", self.built[row["contract"]].size, int(row["nccs_bytes"]))
            for row in rows("size.csv")
        ]
        (BUILD / "yardstick.md").write_text(table(sizes, units))
        lines = (f"{it.contract}\t{it.case}\t{it.ours}\t{it.theirs}\n" for it in units)
        (BUILD / "yardstick.tsv").write_text("contract\tcase\tpila\tnccs\n" + "".join(lines))

        self.assertLessEqual(total(sizes).ratio, 0.6)
        self.assertLessEqual(mean(units), 0.5)
        self.assertLessEqual(mean(it for it in units if it.contract == "Token"), 0.95)
        self.assertEqual([it for it in units if 100 * it.ours > 101 * it.theirs], [])

    @staticmethod
    def units(played: list[Played]) -> list[Figure]:
        """One case has no figure to compare with, as nccs's code faults on it."""
        return [
            Figure(name, case["id"], outcome.units, int(theirs))
            for name, case, outcome in played
            if (theirs := GAS[name, case["id"]]["nccs_units"])
        ]
