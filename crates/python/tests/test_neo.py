import pytest

import pila


@pytest.fixture(scope="module")
def mirror(neo, contracts):
    return neo.deploy(contracts / "Mirror.cs", 120)


def test_values_come_back_as_they_went(neo, mirror):
    alice = neo.accounts.alice
    assert mirror.echo([None, True, -(2**255), b"\0", {1: []}]) == [None, True, -(2**255), b"\0", {1: []}]
    assert mirror.echo(["ü", "0x12", str(alice), alice, mirror]) == [
        *("ü".encode(), b"0x12", alice.encode()),
        *(bytes(alice), bytes(mirror.address)),
    ]
    assert mirror.negate(0) == 0 and mirror.negate(2**100) == -(2**100)
    for form in (alice, str(alice), "alice", alice.script_hash, bytes(alice)):
        assert mirror.account(form) == alice
    assert isinstance(mirror.account(alice), pila.Address)


def test_a_bad_argument_is_named(neo, mirror):
    circle = []
    circle.append(circle)
    wide = [0]
    for _ in range(40):
        wide = [wide, wide]
    for call, error, words in [
        (lambda: mirror.negate("5"), TypeError, r"argument 1 \(Integer number\): it is text"),
        (lambda: mirror.negate(1.5), TypeError, "argument 1 must be.*not float"),
        (lambda: mirror.negate(), TypeError, "does not take 0 arguments"),
        (lambda: mirror.negate(2**255), ValueError, "number.*32 bytes"),
        (lambda: mirror.account(b"short"), ValueError, "account.*5 bytes, not 20"),
        (lambda: mirror.account("mallory"), ValueError, "account"),
        (lambda: mirror.echo(circle), ValueError, "argument 1.*nested"),
        (lambda: mirror.echo(wide), ValueError, "argument 1.*large"),
        (lambda: mirror.time(signers=["mallory"]), ValueError, "^signers"),
        (lambda: mirror.time(signers=[1]), TypeError, "signers"),
        (lambda: mirror.time(gas=-1), ValueError, "^gas"),
        (lambda: neo.mine(seconds=1.5), TypeError, "^seconds"),
        (lambda: mirror.circle(), pila.Error, "the result: it contains itself"),
        (lambda: mirror.missing, AttributeError, "it has: "),
        (lambda: neo.deploy("missing.nef"), pila.Error, "missing.nef"),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_iterators_and_storage_are_read_whole(neo, mirror):
    keys = [bytes([1, index]) for index in range(120)]
    assert mirror.keys() == keys == list(neo.storage(mirror))
    neo.set_storage(mirror, keys[5], b"set")
    neo.set_storage(mirror, keys[6], None)
    assert neo.storage(mirror, keys[5]) == {keys[5]: b"set"} and len(mirror.keys()) == 119


def test_signers_have_scopes_and_need_no_keys(neo, mirror):
    alice, stranger = neo.accounts.alice, pila.Address("0x" + "12" * 20)
    assert not mirror.hasSigned(alice) and not mirror.hasSigned(alice, signers=["alice:None"])
    assert "did not sign" in mirror.hasSigned.call(alice).missing_witnesses[0]
    assert mirror.hasSigned.send(stranger, signers=[stranger]).value is True
    neo.signers = [alice]
    assert mirror.hasSigned(alice)


def test_only_an_unsafe_method_is_sent(neo, mirror):
    height = neo.height
    mirror.time()
    called, sent = mirror.say.call("hello"), mirror.say.send("hello")
    assert (called.logs, called.transaction, sent.logs) == (["hello"], None, ["hello"])
    assert sent.fee > sent.gas == called.gas > 0
    assert mirror.say("hello") is None and neo.height == height + 2


def test_gas_is_limited(mirror):
    with pytest.raises(pila.Fault, match="GAS"):
        mirror.say("hello", gas=1)


def test_contracts_see_the_clock(neo, mirror):
    before = mirror.time()
    with pytest.raises(pila.Error, match="may mine"):
        neo.mine(2**31, seconds=86_400)
    assert mirror.time() < before + 86_000_000
    neo.mine(seconds=86_400)
    assert mirror.time() >= neo.time > before + 86_000_000


@pytest.mark.parametrize("legacy", [False, True])
def test_a_snapshot_has_the_blocks_and_the_clock(legacy):
    neo = pila.Neo(legacy=legacy)
    neo.mine()
    first, start, day = neo.snapshot(), neo.time, 86_400 * (1 if legacy else 1000)
    for _ in range(2):
        neo.mine(3, seconds=86_400)
        assert neo.height == 4 and start + day <= neo.time < start + 2 * day
        second = neo.snapshot()
        neo.revert(first)
        assert (neo.height, neo.time) == (1, start)
        with pytest.raises(ValueError, match="snapshot"):
            neo.revert(second)


def test_a_legacy_token(neo_legacy, examples):
    neo = neo_legacy
    committee, bob = neo.accounts.committee, neo.accounts.bob
    token = neo.deploy(examples / "legacy" / "Nep5.cs")
    assert token.mint(committee) is True
    supply, before = token.totalSupply(), neo.snapshot()
    sent = token.transfer.send(committee, bob, 25)
    assert [(event.name, event.args[:2]) for event in sent.events] == [("transfer", [bytes(committee), bytes(bob)])]
    assert token.balanceOf(committee) == supply - 25
    assert b"\x19" in [value for key, value in neo.storage(token).items() if key.endswith(bytes(bob))]
    assert token.transfer(committee, bob, 25, signers=[bob]) is False
    neo.revert(before)
    assert token.balanceOf(bob) == 0


def test_java_is_deployed_from_its_source(neo, examples):
    assert neo.deploy(examples / "Add.java").add(3, 4) == 7


def test_a_source_that_does_not_compile_says_where(neo, tmp_path):
    (tmp_path / "Bad.cs").write_text("class Bad { int x = ; }")
    with pytest.raises(pila.Error, match=r"Bad.cs\(1"):
        neo.deploy(tmp_path / "Bad.cs")


def test_the_example_suite_passes_and_has_coverage(pytester, examples):
    result = pytester.runpytest_subprocess(examples / "python", "-p", "no:cacheprovider", "--pila-coverage=lcov.info")
    result.assert_outcomes(passed=7)
    (record,) = [it for it in (pytester.path / "lcov.info").read_text().split("end_of_record") if "/Token.cs" in it]
    assert "DA:28,1\n" in record
