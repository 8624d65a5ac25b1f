from pathlib import Path

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="session")
def contracts():
    return Path(__file__).parent / "contracts"
