"""eth-tester's own tests of a back end, and what those leave out."""

import json
from pathlib import Path
from types import SimpleNamespace

import eth_abi
import eth_utils
import pytest
from eth_account import Account
from eth_tester import EthereumTester
from eth_tester.exceptions import BlockNotFound, SnapshotNotFound, TransactionFailed, ValidationError
from eth_tester.utils.backend_testing import BaseTestBackendDirect
from web3 import EthereumTesterProvider, Web3
from web3.exceptions import ContractPanicError

from pila.eth_tester import PilaBackend

EXAMPLES = Path(__file__).parents[3] / "examples"
MNEMONIC = "test test test test test test test test test test test junk"
ALICE = "0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf"
BOB = "0x2B5AD5c4795c026514f8317c7a215E218DcCD6cF"
ALICE_KEY = (1).to_bytes(32, "big")
PAYMENT = {"from": ALICE, "to": BOB, "value": 1, "gas": 21000}


@pytest.fixture
def start():
    """Makes an `EthereumTester` from a back end or its options, and closes the back end after the test."""
    backends = []

    def start(backend=None, **options):
        backends.append(backend or PilaBackend(**options))
        return EthereumTester(backends[-1])

    yield start
    for backend in backends:
        backend.close()


@pytest.fixture
def eth_tester(start):
    return start()


@pytest.fixture
def w3(eth_tester):
    return Web3(EthereumTesterProvider(eth_tester))


@pytest.fixture
def token(w3):
    factory = w3.eth.contract(
        abi=json.loads((EXAMPLES / "Token.abi").read_text()), bytecode=(EXAMPLES / "Token.bin").read_text().strip()
    )
    return factory(w3.eth.get_transaction_receipt(factory.constructor(1000).transact()).contractAddress)


class TestBackend(BaseTestBackendDirect):
    @pytest.mark.skip(reason="expects an exception class of py-evm's, which the back end does not import")
    def test_send_raw_transaction_invalid_rlp_transaction(self, eth_tester):
        super().test_send_raw_transaction_invalid_rlp_transaction(eth_tester)


def test_defaults_are_those_of_py_evm(eth_tester):
    assert eth_tester.get_accounts()[:2] == [ALICE, BOB]
    assert [eth_tester.get_balance(account) for account in eth_tester.get_accounts()] == [10**24] * 10
    assert eth_tester.backend.account_keys[0].to_bytes() == ALICE_KEY
    assert eth_tester.get_block_by_number(0)["gas_limit"] == 30_029_122


def test_web3_transacts_and_reads_events(w3, token):
    receipt = w3.eth.get_transaction_receipt(token.functions.transfer(BOB, 25).transact())
    (event,) = token.events.Transfer().process_receipt(receipt)
    assert dict(event.args) == {"from": ALICE, "to": BOB, "value": 25}
    assert token.functions.balanceOf(BOB).call() == 25
    assert token.functions.balanceOf(BOB).call(block_identifier=1) == 0


@pytest.mark.parametrize("way", ["call", "transact"])
def test_web3_shows_why_a_call_reverted(token, way):
    with pytest.raises(TransactionFailed, match=r"^execution reverted: no burning$"):
        getattr(token.functions.transfer("0x" + "00" * 20, 1), way)()
    data = eth_utils.keccak(b"InsufficientBalance(uint256,uint256)")[:4] + eth_abi.encode(["uint"] * 2, [1000, 1001])
    with pytest.raises(TransactionFailed) as raised:
        getattr(token.functions.transfer(BOB, 1001), way)()
    assert str(raised.value) == f"execution reverted: {data!r}"


def test_web3_recognises_a_panic(token):
    with pytest.raises(ContractPanicError, match="0x12"):
        token.functions.share(0).call()


def test_a_failed_transaction_is_mined(w3, token):
    assert w3.eth.get_transaction_receipt(token.functions.transfer(BOB, 1001).transact({"gas": 100_000})).status == 0


@pytest.mark.parametrize("fault", [{"nonce": 1}, {"gas": 20_000}, {"gas": 10**8}, {"gas_price": 1}, {"value": 10**25}])
def test_an_invalid_transaction_is_refused_and_forgotten(eth_tester, fault):
    with pytest.raises(ValidationError) as raised:
        eth_tester.send_transaction(PAYMENT | fault)
    assert isinstance(raised.value, eth_utils.ValidationError)
    eth_tester.send_transaction(PAYMENT)
    eth_tester.mine_block()
    assert eth_tester.get_nonce(ALICE) == 1


def test_an_unknown_sender_is_refused(eth_tester):
    with pytest.raises(ValidationError, match='No valid "from" key'):
        eth_tester.send_transaction(PAYMENT | {"from": "0x" + "11" * 20})


def test_state_at_a_missing_block(eth_tester):
    with pytest.raises(BlockNotFound):
        eth_tester.get_balance(ALICE, 5)


def test_a_held_transaction_keeps_its_signature(w3, eth_tester):
    fees = {"maxFeePerGas": 10**9, "maxPriorityFeePerGas": 1, "chainId": w3.eth.chain_id}
    signed = Account.sign_transaction({"to": BOB, "gas": 21000, "nonce": 0, **fees}, ALICE_KEY)
    eth_tester.disable_auto_mine_transactions()
    w3.eth.send_raw_transaction(signed.raw_transaction)
    eth_tester.mine_block()
    assert w3.eth.get_block("latest").transactions == [signed.hash]


@pytest.mark.parametrize("is_held", [False, True])
def test_an_authorization_sets_code(w3, eth_tester, is_held):
    authorization = Account.sign_authorization({"chainId": 0, "address": BOB, "nonce": 0}, b"\x11" * 32)
    if is_held:
        eth_tester.disable_auto_mine_transactions()
    sent = w3.eth.send_transaction({"to": BOB, "gas": 100_000, "authorizationList": [authorization]})
    eth_tester.mine_block()
    assert w3.eth.get_transaction(sent).type == 4
    assert eth_tester.get_code(Account.from_key(b"\x11" * 32).address) == "0xef0100" + BOB[2:].lower()


def test_a_snapshot_can_be_used_again(eth_tester):
    first, second = eth_tester.take_snapshot(), eth_tester.take_snapshot()
    for snapshot in (first, first, second, first):
        eth_tester.send_transaction(PAYMENT)
        removed = eth_tester.take_snapshot()
        eth_tester.revert_to_snapshot(snapshot)
        assert eth_tester.get_nonce(ALICE) == 0
    with pytest.raises(SnapshotNotFound):
        eth_tester.revert_to_snapshot(removed)


def test_a_revert_undoes_time_travel(eth_tester):
    snapshot = eth_tester.take_snapshot()
    future = eth_tester.get_block_by_number("pending")["timestamp"] + 10**6
    eth_tester.time_travel(future)
    eth_tester.revert_to_snapshot(snapshot)
    assert eth_tester.get_block_by_number("pending")["timestamp"] < future - 10**5


def test_a_coinbase_holds_for_its_own_blocks(eth_tester):
    blocks = [*eth_tester.mine_blocks(2, coinbase=BOB), eth_tester.mine_block()]
    assert [eth_tester.get_block_by_hash(it)["coinbase"] for it in blocks] == [BOB, BOB, "0x" + "00" * 20]


def test_genesis_state_and_parameters(start):
    state = PilaBackend.generate_genesis_state({"balance": 10**18}, num_accounts=2)
    state[b"\x22" * 20] = {"balance": 0, "nonce": 3, "code": b"\x00", "storage": {1: 7}}
    parameters = PilaBackend.generate_genesis_params({"gas_limit": 5_000_000, "timestamp": 1000})
    tester = start(genesis_parameters=parameters, genesis_state=state)
    tester.send_transaction(PAYMENT)
    assert tester.get_block_by_number(1)["timestamp"] > 10**9
    tester.reset_to_genesis()

    contract = "0x" + "22" * 20
    assert (tester.get_nonce(contract), tester.get_code(contract)) == (3, "0x00")
    assert int(tester.get_storage_at(contract, "0x1"), 16) == 7
    assert tester.get_balance(BOB) == 10**18
    genesis = tester.get_block_by_number("latest")
    assert (genesis["number"], genesis["gas_limit"], genesis["timestamp"]) == (0, 5_000_000, 1000)


def test_a_genesis_parameter_that_the_node_lacks_is_refused():
    with pytest.raises(ValueError, match="extra_data"):
        PilaBackend(PilaBackend.generate_genesis_params({"extra_data": b"pila"}))


def test_accounts_from_a_mnemonic(start):
    tester = start(PilaBackend.from_mnemonic(MNEMONIC, {"balance": 5}, num_accounts=1, hd_path="m/44'/60'/0'/0"))
    (account,) = tester.get_accounts()
    assert (account, tester.get_balance(account)) == ("0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266", 5)


@pytest.mark.parametrize(
    "options", [{"hardfork": "berlin"}, {"vm_configuration": ((0, SimpleNamespace(fork="berlin")),)}]
)
def test_a_fork_without_a_base_fee(start, options):
    tester = start(**options)
    assert tester.get_transaction_receipt(tester.send_transaction(PAYMENT))["type"] == "0x0"
    assert "base_fee_per_gas" not in tester.get_block_by_number("latest")
