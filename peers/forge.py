#!/usr/bin/env python3
"""Runs a Foundry project's tests with forge and with pila.

    peers/forge.py compare PILA PROJECT [FLAG...]   whether verdicts, gas and logs are the same
    peers/forge.py time PILA PROJECT [FLAG...]      the CPU time for each kind of test

The flags go to both. forge must be on PATH and able to build the project.
"""

import json
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Results = dict[str, dict[str, Any]]

# Both match these against a test's signature.
KINDS = {
    "unit": r"^test\w*\(\)",
    "fuzz": r"^test\w*\([^)]",
    "invariant": r"^(invariant|statefulFuzz)",
}
ROUNDS = 3


@dataclass
class Project:
    pila: str
    folder: Path
    flags: list[str]

    def run(self, command: list[str]) -> tuple[str, float]:
        """Returns what the command prints, and its CPU time in seconds."""
        # A failure that an earlier run has kept would be tried first, and end its test early.
        for kept in ("fuzz", "invariant", "pila/failures"):
            shutil.rmtree(self.folder / "cache" / kept, ignore_errors=True)
        before = cpu_of_children()
        ended = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False
        )
        if ended.returncode != 0 and not ended.stdout.startswith("{"):
            sys.exit(f"{' '.join(command)} failed:\n{ended.stderr}")
        return ended.stdout, cpu_of_children() - before

    def test(self, runner: str, *flags: str) -> tuple[Results, float]:
        start = ["forge", "test"] if runner == "forge" else [self.pila, "test", "--no-build"]
        seed = [] if "--fuzz-seed" in self.flags else ["--fuzz-seed", "1"]
        printed, seconds = self.run([*start, "--json", "-j1", *seed, *self.flags, *flags])
        suites = json.loads(printed)
        results = {
            f"{suite}.{name}": result
            for suite, outcome in suites.items()
            for name, result in outcome["test_results"].items()
        }
        return results, seconds


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def facts(result: dict[str, Any]) -> dict[str, Any]:
    """The part of a result that does not depend on random choices."""
    ((kind, figures),) = result["kind"].items()
    known = {"status": result["status"], "reason": result["reason"], "kind": kind}
    if kind == "Unit":
        known |= {key: result[key] for key in ("decoded_logs", "gas_snapshots")}
        known["gas"] = figures["gas"]
    elif result["status"] == "Success":
        known["runs"] = figures["runs"]
    return known


def compare(project: Project) -> int:
    theirs, _ = project.test("forge")
    ours, _ = project.test("pila")
    differing = 0
    for name in sorted(theirs.keys() | ours.keys()):
        expected, actual = (facts(it[name]) if name in it else {} for it in (theirs, ours))
        differing += expected != actual
        for key in sorted(expected.keys() | actual.keys()):
            if expected.get(key) != actual.get(key):
                print(f"{name}: {key}")
                print(f"  forge {expected.get(key)!s:.600}\n  pila  {actual.get(key)!s:.600}")
    units = sum("Unit" in result["kind"] for result in theirs.values())
    print(f"{len(theirs)} tests, {units} of them with their gas: {differing} differ")
    return 1 if differing or not theirs else 0


def fuzz_gas(results: Results) -> int:
    """The gas of all fuzz runs. It shows whether one runner's inputs ask for less work."""
    figures = [it["kind"]["Fuzz"] for it in results.values() if "Fuzz" in it["kind"]]
    return sum(it["runs"] * it["mean_gas"] for it in figures)


def time(project: Project) -> int:
    # forge cannot leave the build out, so the time of a build with nothing to do is taken off.
    idle = min(project.run(["forge", "build"])[1] for _ in range(ROUNDS))
    for kind, pattern in KINDS.items():
        listed, _ = project.run(
            [
                project.pila,
                "test",
                "--no-build",
                "--list",
                "--json",
                "--mt",
                pattern,
                *project.flags,
            ]
        )
        if not json.loads(listed):
            continue
        rounds = [
            [project.test(runner, "--mt", pattern) for runner in ("forge", "pila")]
            for _ in range(ROUNDS)
        ]
        (theirs, _), (ours, _) = rounds[0]
        forge = min(it[0][1] for it in rounds) - idle
        pila = min(it[1][1] for it in rounds)
        failed = sum(it["status"] == "Failure" for it in [*theirs.values(), *ours.values()])
        line = f"{len(ours):4} {kind:9} forge {forge:6.2f} s  pila {pila:6.2f} s"
        line += f"  {forge / pila:5.2f} times as fast"
        if kind == "fuzz":
            line += f", on {fuzz_gas(ours) / max(fuzz_gas(theirs), 1):.2f} of the gas"
        print(line + (f"  ({failed} failed)" if failed else ""), flush=True)
    return 0


def main() -> int:
    commands = {"compare": compare, "time": time}
    if len(sys.argv) < 4 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    pila = str(Path(shutil.which(sys.argv[2]) or sys.argv[2]).resolve())
    project = Project(pila, Path(sys.argv[3]), sys.argv[4:])
    project.run(["forge", "build"])
    return commands[sys.argv[1]](project)


if __name__ == "__main__":
    sys.exit(main())
