"""pytest's fixtures `neo`, `neo_legacy` and `evm`, and its flag `--pila-coverage`.

Each module has chains of its own. What its module-scoped fixtures deploy stays, and what a test does is rolled back.
"""

from collections.abc import Iterator

import pytest

from . import Coverage, Evm, Neo

_COVERAGE = pytest.StashKey[Coverage]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("pila").addoption("--pila-coverage", metavar="FILE", help="write N3 contracts' coverage as LCOV")


def pytest_configure(config: pytest.Config) -> None:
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


@pytest.fixture(scope="module")
def neo(pytestconfig: pytest.Config) -> Neo:
    """An N3 chain that is rolled back after each test."""
    return Neo(coverage=pytestconfig.stash.get(_COVERAGE, None))


@pytest.fixture(scope="module")
def neo_legacy() -> Neo:
    """A Legacy chain that is rolled back after each test."""
    return Neo(legacy=True)


@pytest.fixture(scope="module")
def evm() -> Evm:
    """An EVM that is rolled back after each test."""
    return Evm()


@pytest.fixture(autouse=True)
def _pila_rollback(request: pytest.FixtureRequest) -> Iterator[None]:
    used = [request.getfixturevalue(name) for name in ("neo", "neo_legacy", "evm") if name in request.fixturenames]
    # A project may have a fixture of its own with one of these names.
    snapshots = [(chain, chain.snapshot()) for chain in used if isinstance(chain, Neo | Evm)]
    signers = [(chain, chain.signers) for chain in used if isinstance(chain, Neo)]
    yield
    for chain, snapshot in snapshots:
        chain.revert(snapshot)
    for chain, before in signers:
        chain.signers = before
