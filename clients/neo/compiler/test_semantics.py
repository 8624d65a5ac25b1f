"""Small programs give .NET's answers on both nodes, or are refused, as docs/compiler.md says."""

import json
import unittest
from pathlib import Path

from compiler.building import SHARED, build
from compiler.items import actual, expected
from compiler.story import Story
from support.neo_go import follower
from support.privnet import BUILD
from support.rpc import Json

PROBES = {
    probe["id"]: probe
    for probe in json.loads((SHARED / "compiler/semantics.json").read_text())["probes"]
}

FAULTING = {"big-beyond-256-bits"}
REJECTED = {"double": "NeoVM has no floating point", "string-length-non-ascii": ".*is not ASCII"}


def source(probe: Json) -> Path:
    name = probe["id"].replace("-", "_")
    path = BUILD / f"{name}.cs"
    path.write_text(
        "using System; using System.Numerics; using Neo.SmartContract.Framework;\n"
        f"namespace Probe_{name};\n"
        f"{probe.get('declarations', '')}\n"
        f'[System.ComponentModel.DisplayName("{probe["id"]}")]\n'
        "public class Probe : SmartContract {\n"
        f"public static {probe['returns']} Run() {{ {probe['body']} }} }}\n"
    )
    return path


class Semantics(unittest.TestCase):
    def check(self, folder: str, *flags: str) -> None:
        neo_go = self.enterContext(follower())
        built = build(folder, *flags, *(source(PROBES[it]) for it in PROBES if it not in REJECTED))
        self.assertEqual(len(built), 32)
        for name, contract in built.items():
            with self.subTest(name):
                outcome = Story(neo_go, contract, []).call("run")
                self.assertEqual(bool(outcome.faults), name in FAULTING, outcome)
                if not outcome.faults:
                    self.assertEqual(actual(outcome.result), expected(PROBES[name]["dotnet"]))
        for name, reason in REJECTED.items():
            with self.assertRaisesRegex(AssertionError, rf"\.cs:6: {reason}"):
                build(folder, *flags, source(PROBES[name]))

    def test_optimised(self) -> None:
        self.check("semantics")

    def test_unoptimised(self) -> None:
        self.check("semantics-plain", "--no-optimize")
