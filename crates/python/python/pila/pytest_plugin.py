"""pytest's fixtures `neo`, `neo_legacy` and `evm`, and its flag `--pila-coverage`.

Each module has chains of its own. What its module-scoped fixtures deploy stays, and what a test does is rolled back.
"""

# pytest exports the type of its terminal reporter only since 8.4.
from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from copy import copy
from typing import TypeVar

import pytest

from . import Coverage, Evm, Neo

_COVERAGE = pytest.StashKey[Coverage]()
# The chains of the fixtures that are set up, and what rolls back the test that is running.
_CHAINS = pytest.StashKey[list[Neo | Evm]]()
_UNDO = pytest.StashKey[ExitStack]()

_Chain = TypeVar("_Chain", Neo, Evm)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("pila").addoption("--pila-coverage", metavar="FILE", help="write N3 contracts' coverage as LCOV")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_CHAINS] = []
    if config.getoption("pila_coverage"):
        if getattr(config.option, "numprocesses", None):
            raise pytest.UsageError("--pila-coverage counts the tests of one process, so it cannot be used with -n")
        config.stash[_COVERAGE] = Coverage()


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if coverage := config.stash.get(_COVERAGE, None):
        path = config.invocation_params.dir / config.getoption("pila_coverage")
        coverage.write(path)
        hit, lines = coverage.totals()
        terminalreporter.write_line(f"{hit} of {lines} lines of the contracts ran; see {path}")


def _tracked(config: pytest.Config, chain: _Chain) -> Iterator[_Chain]:
    config.stash[_CHAINS].append(chain)
    # A test that asks for the fixture while it runs makes the chain after the others were saved.
    if (undo := config.stash.get(_UNDO, None)) is not None:
        _save(chain, undo)
    yield chain
    config.stash[_CHAINS].remove(chain)


def _save(chain: Neo | Evm, undo: ExitStack) -> None:
    undo.callback(_revert, chain, chain.snapshot())
    if isinstance(chain, Neo):
        undo.callback(setattr, chain, "signers", copy(chain.signers))


def _revert(chain: Neo | Evm, snapshot: int) -> None:
    # The snapshot is gone if the test has gone back to an earlier one.
    with suppress(ValueError):
        chain.revert(snapshot)


@pytest.fixture(scope="module")
def neo(pytestconfig: pytest.Config) -> Iterator[Neo]:
    """An N3 chain that is rolled back after each test."""
    yield from _tracked(pytestconfig, Neo(coverage=pytestconfig.stash.get(_COVERAGE, None)))


@pytest.fixture(scope="module")
def neo_legacy(pytestconfig: pytest.Config) -> Iterator[Neo]:
    """A Legacy chain that is rolled back after each test."""
    yield from _tracked(pytestconfig, Neo(legacy=True))


@pytest.fixture(scope="module")
def evm(pytestconfig: pytest.Config) -> Iterator[Evm]:
    """An EVM that is rolled back after each test."""
    yield from _tracked(pytestconfig, Evm())


@pytest.fixture(autouse=True)
def _pila_rollback(pytestconfig: pytest.Config) -> Iterator[None]:
    with ExitStack() as undo:
        for chain in pytestconfig.stash[_CHAINS]:
            _save(chain, undo)
        pytestconfig.stash[_UNDO] = undo
        yield
        del pytestconfig.stash[_UNDO]
