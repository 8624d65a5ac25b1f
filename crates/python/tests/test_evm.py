import copy
import gc
import pickle
import threading
import time
import weakref

import pytest

import pila

NOBODY = "0x" + "ab" * 20
ENDLESS = bytes.fromhex("5b5f56")


@pytest.fixture(scope="module")
def mirror(evm, contracts):
    return evm.deploy(contracts / "Mirror.sol", False, contract="Mirror", value=5)


@pytest.fixture(scope="module")
def token(evm, examples):
    return evm.deploy(examples / "Token.bin", 1000)


def test_values_come_back_as_they_went(evm, mirror):
    owner = evm.accounts[1]
    orders = [(owner, [-(2**15), 2**15 - 1], b"abc")]
    assert mirror.echo(orders, "ü", b"\0", -(2**255)) == (orders, "ü", b"\0", -(2**255))
    by_name = [{"tag": "0x616263", "prices": (0, -1), "owner": mirror}]
    assert mirror.echo(by_name, "", bytearray(), 2**200)[::3] == ([(mirror.address, [0, -1], b"abc")], 2**200)
    assert mirror.tagged(orders[0]) == (orders[0], "tag")
    assert evm.balance(mirror) == 5


@pytest.mark.parametrize(
    ("args", "error", "words"),
    [
        ((NOBODY,), TypeError, "takes 2 arguments, not 1"),
        ((NOBODY, "5"), TypeError, r"^transfer.*argument 2 \(uint256 value\) must be an int, not str"),
        ((NOBODY, 1.0), TypeError, "not float"),
        ((NOBODY, True), TypeError, "not bool"),
        ((NOBODY, -1), ValueError, r"value.*from 0 to 2\*\*256 - 1"),
        ((NOBODY, 2**256), ValueError, "value"),
        ((5, 5), TypeError, r"\(address to\).*an address, not int"),
        ((b"short", 5), ValueError, "20 bytes"),
        (("0xAb" + "ab" * 19, 5), ValueError, "checksum"),
        (("\ud800", 5), ValueError, "argument 1"),
    ],
)
def test_a_bad_argument_is_named(token, args, error, words):
    with pytest.raises(error, match=words):
        token.transfer(*args)


def test_a_bad_item_or_option_is_named(evm, mirror):
    with pytest.raises(ValueError, match=r"orders\).*\[0\].prices\[1\]: it must be from -2\*\*15"):
        mirror.echo([(NOBODY, [0, 2**15], b"abc")], "", b"", 0)
    with pytest.raises(ValueError, match="has 2 bytes, not 3"):
        mirror.echo([(NOBODY, [0, 0], b"ab")], "", b"", 0)
    with pytest.raises(ValueError, match="^gas"):
        mirror.time(gas=2**64)
    with pytest.raises(ValueError, match="hardfork"):
        pila.Evm(hardfork="tomorrow")
    with pytest.raises(ValueError, match="has 0 wei"):
        evm.transact(NOBODY, value=1, sender=NOBODY)
    with pytest.raises(AttributeError, match="it has: echo"):
        _ = copy.copy(mirror).missing


def test_an_overload_is_the_one_that_fits(mirror):
    assert mirror.kind(256) == "large"
    assert mirror["kind(uint8)"](1) == "small"
    with pytest.raises(TypeError, match="fit both"):
        mirror.kind(1)
    with pytest.raises(TypeError, match=r"(?s)kind\(uint8\).*kind\(uint256\)|kind\(uint256\).*kind\(uint8\)"):
        mirror.kind(-1)


def test_a_receipt_has_gas_and_events(evm, token):
    receipt = token.transfer.transact("0x" + "00" * 19 + "b0", 25)
    assert (receipt.value, receipt.gas_used) == (True, 51_193)
    (log,) = receipt.logs
    assert (log.address, log.name, log.args["from"], len(log.topics)) == (token.address, "Transfer", evm.accounts[0], 3)


def test_a_call_and_a_failure_change_nothing(evm, token):
    nonce = evm.nonce(evm.accounts[0])
    assert token.transfer.call(NOBODY, 1) is True
    assert evm.call(token, token.transfer.encode(NOBODY, 1))[-1] == 1
    with pytest.raises(pila.Revert, match=r"InsufficientBalance\(available: 1000, needed: 1001\)"):
        token.transfer(NOBODY, 1001)
    assert (token.balanceOf(NOBODY), evm.nonce(evm.accounts[0])) == (0, nonce)


def test_a_revert_has_its_lines_even_after_the_state_has_moved_on(evm, mirror):
    with pytest.raises(pila.Revert) as raised:
        mirror.twice(100)
    evm.set_code(mirror, b"")
    revert = raised.value
    assert revert.reason == "too \x1b[2Jlarge" and "\x1b" not in str(revert)
    assert "Mirror.sol:6" in revert.stack_trace[0] and "Mirror.sol:51" in revert.stack_trace[-1]
    assert [(depth, call.has_failed) for depth, call in revert.trace.walk()] == [(0, True), (1, True)]
    assert str(pickle.loads(pickle.dumps(revert))) == str(revert)


def test_a_constructor_that_reverts_has_its_line(evm, contracts):
    with pytest.raises(pila.Revert, match=r"(?s)refused.*Mirror.sol:27"):
        evm.deploy(contracts / "Mirror.sol", True, contract="Mirror")


def test_a_trace_is_decoded(mirror):
    trace = mirror.twice.trace(4)
    assert "Mirror.twice(" in trace.label and trace.result == "8"
    assert 0 < trace.calls[0].gas_used < trace.gas_used


def test_an_account_without_code_is_not_taken_to_have_answered(evm):
    with pytest.raises(pila.Error, match="returned nothing"):
        evm.at(NOBODY, ["function balanceOf(address) view returns (uint256)"]).balanceOf(NOBODY)
    with pytest.raises(pila.Error, match="no contract"):
        evm.at(NOBODY, ["function deposit()"]).deposit(value=1)


def test_a_second_abi_adds_to_the_first(evm, token):
    with pytest.raises(pila.Revert, match="InsufficientBalance"):
        evm.at(token, ["function transfer(address,uint256)"]).transfer(NOBODY, 1001)


def test_a_cycle_through_a_function_is_freed(examples):
    class Simulation(pila.Evm):
        pass

    simulation = Simulation()
    simulation.token = simulation.deploy(examples / "Token.bin", 1)
    simulation.receipt = simulation.token.transfer.transact(NOBODY, 1)
    reference = weakref.ref(simulation)
    del simulation
    gc.collect()
    assert reference() is None


def test_snapshots_nest_and_can_be_used_again(contracts):
    evm = pila.Evm(hardfork="shanghai")
    mortal = evm.deploy(contracts / "Mirror.sol", contract="Mortal")

    def state():
        accounts = (mortal, NOBODY, evm.accounts[0])
        return evm.timestamp, [(evm.balance(it), evm.nonce(it), evm.code(it), evm.storage(it, 0)) for it in accounts]

    first, before = evm.snapshot(), state()
    for _ in range(2):
        evm.set_storage(mortal, 0, 8)
        evm.set_balance(mortal, 2**100)
        second, between = evm.snapshot(), state()
        mortal.die()
        evm.set_code(NOBODY, ENDLESS)
        evm.set_storage(NOBODY, 0, 1)
        evm.timestamp += 5
        evm.snapshot()
        evm.set_nonce(mortal, 9)
        assert evm.code(mortal) == b""
        evm.revert(second)
        assert state() == between and mortal.number() == 8
        evm.revert(first)
        assert state() == before
        with pytest.raises(ValueError, match="snapshot"):
            evm.revert(second)


def test_the_block_can_be_set(evm, mirror):
    evm.timestamp, evm.block_number = 50, 60
    assert mirror.time() == (50, 60)


def test_other_threads_go_on_during_a_run(evm):
    evm.set_code(NOBODY, ENDLESS)
    runner = threading.Thread(target=pytest.raises, args=(pila.Revert, evm.call, NOBODY), kwargs={"gas": 10**9})
    runner.start()
    turns = 0
    while runner.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 3
