import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "Token.cs"
NEF = Path(__file__).parent / "build" / "Token.nef"


@pytest.fixture(scope="session")
def nef():
    """`neo.deploy` takes the source too, but would compile it on every run."""
    if not NEF.exists() or NEF.stat().st_mtime < SOURCE.stat().st_mtime:
        subprocess.run([sys.executable, "-m", "pila", "compile", SOURCE, "--out", NEF.parent], check=True)
    return NEF


@pytest.fixture(scope="module")
def token(neo, nef):
    """Alice deploys it, and so has the whole supply. Each test starts from here."""
    return neo.deploy(nef, signers=[neo.accounts.alice])
