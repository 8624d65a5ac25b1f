"""Compiling with pila, and the files that a compiler leaves."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from neo3.contracts.nef import NEF
from neo3.contracts.utils import get_contract_hash
from neo3.core.types import UInt160

from support.privnet import BUILD, run
from support.rpc import Json
from support.scripts import MANAGEMENT, call

COMMAND, SHARED = os.environ["PILA"], Path(os.environ["PILA_SHARED"])
EXAMPLES = Path(__file__).parents[3] / "examples"


@dataclass(frozen=True)
class Built:
    nef: bytes
    manifest: Json

    @classmethod
    def read(cls, nef: Path) -> "Built":
        return cls(nef.read_bytes(), json.loads(nef.with_suffix(".manifest.json").read_text()))

    @property
    def size(self) -> int:
        return len(NEF.deserialize_from_bytes(self.nef).script)

    @property
    def files(self) -> tuple[bytes, str]:
        """As `deploy` and `update` take them."""
        return self.nef, json.dumps(self.manifest)

    def deploy(self) -> bytes:
        return call(MANAGEMENT, "deploy", *self.files, None)

    def hash(self, sender: UInt160) -> UInt160:
        checksum = int.from_bytes(self.nef[-4:], "little")
        return get_contract_hash(sender, checksum, self.manifest["name"])


def build(folder: str, *arguments: str | Path) -> dict[str, Built]:
    """Each contract by its name."""
    run(COMMAND, "compile", "--out", folder, *arguments)
    return {nef.stem: Built.read(nef) for nef in (BUILD / folder).glob("*.nef")}
