"""eth-tester's back end interface, as requests to a development node in this process."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import rlp  # type: ignore[import-untyped]
from eth_keys.datatypes import PrivateKey
from eth_tester.backends.base import ZERO_ADDRESS, BaseChainBackend  # type: ignore[import-untyped]
from eth_tester.exceptions import BlockNotFound, SnapshotNotFound, TransactionNotFound, ValidationError  # type: ignore[import-untyped]

from pila import Node, RpcError

from . import errors, formats, genesis
from .formats import BlockId, Fields, block_id, to_bytes, to_data, to_int

DEFAULT_FEE = 10**9


@dataclass(eq=False)
class Snapshot:
    block_hash: str
    id_in_node: str


class PilaBackend(BaseChainBackend):  # type: ignore[misc]
    """Takes the arguments of `PyEVMBackend`, and has its defaults. Other keywords are options of `pila.Node`."""

    def __init__(
        self,
        genesis_parameters: Mapping[str, Any] | None = None,
        genesis_state: genesis.State | None = None,
        vm_configuration: Any = None,
        mnemonic: str | None = None,
        hd_path: str | None = None,
        **options: Any,
    ) -> None:
        genesis_parameters = genesis_parameters or {}
        self._genesis_keys = genesis.account_keys(len(genesis_state or ()), mnemonic, hd_path)
        self.account_keys = self._genesis_keys
        state = genesis.state(self.account_keys, None) if genesis_state is None else dict(genesis_state)
        dump = genesis.dump(state)

        self.node = Node(**genesis.node_options(genesis_parameters, vm_configuration) | options)
        self._request("anvil_loadState", dump)
        self._has_base_fee = self._set_first_base_fee()
        # An early genesis leaves py-evm's clock at the present, while the node's would start from there.
        now = int(time.time())
        if genesis_parameters.get("timestamp", now) < now:
            self._request("evm_setTime", now)

        self._held_authorizations: dict[tuple[bytes, int], list[Fields]] = {}
        self._snapshots: list[Snapshot] = []
        self._genesis = self.take_snapshot()

    @classmethod
    def from_mnemonic(
        cls,
        mnemonic: str,
        genesis_state_overrides: Mapping[str, Any] | None = None,
        num_accounts: int | None = None,
        genesis_parameters: Mapping[str, Any] | None = None,
        vm_configuration: Any = None,
        hd_path: str | None = None,
        **options: Any,
    ) -> "PilaBackend":
        state = cls.generate_genesis_state(genesis_state_overrides, num_accounts, mnemonic, hd_path)
        return cls(genesis_parameters, state, vm_configuration, mnemonic, hd_path, **options)

    @staticmethod
    def generate_genesis_params(overrides: Mapping[str, Any] | None = None) -> Fields:
        return genesis.parameters(overrides)

    @staticmethod
    def generate_genesis_state(
        overrides: Mapping[str, Any] | None = None,
        num_accounts: int | None = None,
        mnemonic: str | None = None,
        hd_path: str | None = None,
    ) -> dict[bytes, Fields]:
        return genesis.state(genesis.account_keys(num_accounts, mnemonic, hd_path), overrides)

    # Older versions of eth-tester documented these names, and suites still use them.
    _generate_genesis_params = generate_genesis_params
    _generate_genesis_state = generate_genesis_state

    def close(self) -> None:
        self.node.close()

    def _request(self, method: str, *params: Any) -> Any:
        try:
            return self.node.request(method, params)
        except RpcError as error:
            failure = errors.translate(method, error)
            if failure is None:
                raise
            raise failure from error

    def _header(self, block: BlockId) -> Fields:
        return self._block("eth_getBlockByNumber", block_id(block), False)

    def _block(self, method: str, block: str, has_transactions: bool) -> Fields:
        found: Fields | None = self._request(method, block, has_transactions)
        if found is None:
            raise BlockNotFound(f"No block found for {block}")
        return found

    def _set_first_base_fee(self) -> bool:
        """Returns whether blocks have a base fee.

        A development node gives block 1 the genesis block's base fee, while on py-evm the fee already falls there.
        Mining an empty block, and taking it back, shows by how much.
        """
        before = self._request("evm_snapshot")
        self._request("evm_mine")
        base_fee = self._header("pending").get("baseFeePerGas")
        self._request("evm_revert", before)
        if base_fee is not None:
            self._request("anvil_setNextBlockBaseFeePerGas", base_fee)
        return base_fee is not None

    def take_snapshot(self) -> Snapshot:
        self._snapshots.append(Snapshot(self._header("latest")["hash"], self._request("evm_snapshot")))
        return self._snapshots[-1]

    def revert_to_snapshot(self, snapshot: Snapshot) -> None:
        # A revert uses up the node's snapshot and all later ones, but eth-tester's may be used again. So the snapshot
        # is taken anew, and it also stands in for the later ones of the same block.
        same_block = [it for it in self._snapshots if it.block_hash == snapshot.block_hash]
        if not same_block:
            raise SnapshotNotFound("The snapshot's block was removed by a revert to an earlier snapshot")
        target = snapshot if snapshot in same_block else same_block[-1]
        if not self._request("evm_revert", target.id_in_node):
            raise SnapshotNotFound("The node no longer has the snapshot")
        self._request("anvil_dropAllTransactions")
        del self._snapshots[self._snapshots.index(target) + 1 :]
        target.id_in_node = self._request("evm_snapshot")

    def reset_to_genesis(self) -> None:
        self.revert_to_snapshot(self._genesis)
        self.account_keys = self._genesis_keys

    def time_travel(self, to_timestamp: int) -> int:
        # The time asked for is that of the pending block afterwards.
        self._request("evm_mine", {"timestamp": hex(to_timestamp - 1)})
        return to_timestamp

    def mine_blocks(self, num_blocks: int = 1, coinbase: bytes = ZERO_ADDRESS) -> tuple[bytes, ...]:
        if num_blocks < 1:
            return ()
        if coinbase != ZERO_ADDRESS:
            self._request("anvil_setCoinbase", to_data(coinbase))
        try:
            self._request("anvil_mine", hex(num_blocks))
        finally:
            if coinbase != ZERO_ADDRESS:
                self._request("anvil_setCoinbase", to_data(ZERO_ADDRESS))
        head = self._header("latest")
        last = to_int(head["number"])
        earlier = [self._header(number) for number in range(last - num_blocks + 1, last)]
        return tuple(to_bytes(header["hash"]) for header in [*earlier, head])

    def get_accounts(self) -> tuple[bytes, ...]:
        return tuple(key.public_key.to_canonical_address() for key in self.account_keys)

    def add_account(self, private_key: bytes) -> None:
        self.account_keys += (PrivateKey(private_key),)

    def get_block_by_number(self, block_number: BlockId, full_transaction: bool = True) -> Fields:
        block = self._block("eth_getBlockByNumber", block_id(block_number), full_transaction)
        return formats.block(block, is_pending=block_number == "pending")

    def get_block_by_hash(self, block_hash: bytes, full_transaction: bool = True) -> Fields:
        return formats.block(self._block("eth_getBlockByHash", to_data(block_hash), full_transaction), is_pending=False)

    def get_transaction_by_hash(self, transaction_hash: bytes) -> Fields:
        found = self._request("eth_getTransactionByHash", to_data(transaction_hash))
        if found is None:
            raise TransactionNotFound(f"No transaction found for transaction hash: {to_data(transaction_hash)}")
        is_pending = found["blockHash"] is None
        transaction = formats.transaction(found, is_pending)
        # While automatic mining is off, eth-tester reads a transaction here, holds it, and later sends it again
        # without its authorizations.
        if is_pending:
            key = (transaction["from"], transaction["nonce"])
            self._held_authorizations[key] = transaction.get("authorization_list", [])
        return transaction

    def get_transaction_receipt(self, transaction_hash: bytes) -> Fields:
        wanted = to_data(transaction_hash)
        if mined := self._request("eth_getTransactionReceipt", wanted):
            return formats.receipt(mined, is_pending=False)
        # eth-tester feeds its log filters from the receipt before it mines the block.
        for pending in self._request("eth_getBlockReceipts", "pending"):
            if pending["transactionHash"] == wanted:
                return formats.receipt(pending, is_pending=True)
        raise TransactionNotFound(f"No transaction found for transaction hash: {wanted}")

    def get_fee_history(
        self, block_count: int = 1, newest_block: BlockId = "latest", reward_percentiles: Sequence[float] = ()
    ) -> Fields:
        """Answers as eth-tester's tests require, which is not as `eth_feeHistory` does.

        The blocks are those before `newest_block`, the newest first. There are no rewards, and `oldest_block` is 1.
        """
        if not 1 <= block_count <= 1024:
            raise ValidationError("block_count must be between 1 and 1024")
        end = to_int(self._header("latest" if newest_block == "pending" else newest_block)["number"])
        history = self._request("eth_feeHistory", hex(block_count), hex(end - 1), []) if end > 0 else {}
        return {
            "oldest_block": 1,
            "base_fee_per_gas": [to_int(fee) for fee in reversed(history.get("baseFeePerGas", [])[:-1])],
            "gas_used_ratio": history.get("gasUsedRatio", [])[::-1],
            "reward": [],
        }

    def get_nonce(self, account: bytes, block_number: BlockId = "latest") -> int:
        return to_int(self._request("eth_getTransactionCount", to_data(account), block_id(block_number)))

    def get_balance(self, account: bytes, block_number: BlockId = "latest") -> int:
        return to_int(self._request("eth_getBalance", to_data(account), block_id(block_number)))

    def get_code(self, account: bytes, block_number: BlockId = "latest") -> bytes:
        return to_bytes(self._request("eth_getCode", to_data(account), block_id(block_number)))

    def get_storage(self, account: bytes, slot: int, block_number: BlockId = "latest") -> int:
        return to_int(self._request("eth_getStorageAt", to_data(account), hex(slot), block_id(block_number)))

    def get_base_fee(self, block_number: BlockId = "latest") -> int:
        return to_int(self._header(block_number).get("baseFeePerGas", "0x0"))

    def call(self, transaction: Fields, block_number: BlockId = "latest") -> bytes:
        return to_bytes(self._request("eth_call", formats.request(transaction), block_id(block_number)))

    def estimate_gas(self, transaction: Fields, block_number: BlockId = "latest") -> int:
        request = formats.request(transaction)
        # The node would take `gas` as the upper bound of its search, while py-evm ignores it.
        request.pop("gas", None)
        return to_int(self._request("eth_estimateGas", request, block_id(block_number)))

    def send_transaction(self, transaction: Fields) -> bytes:
        if transaction["from"] not in self.get_accounts():
            raise ValidationError('No valid "from" key was provided: the sender is not one of the accounts')
        return self._send_unsigned(transaction)

    def send_signed_transaction(self, transaction: Fields) -> bytes:
        if authorizations := self._held_authorizations.pop((transaction["from"], transaction.get("nonce", -1)), None):
            transaction = {"authorization_list": authorizations} | transaction
        if formats.is_impersonated(transaction):
            return self._send_unsigned(transaction)
        # The node encodes the transaction with a blank signature, which is the last three items of its list.
        blank = to_bytes(self._request("eth_fillTransaction", self._with_fees(transaction))["raw"])
        type_prefix = blank[:1] if blank[0] < 0x80 else b""
        items = rlp.decode(blank[len(type_prefix) :])
        items[-3:] = [transaction["v"], transaction["r"], transaction["s"]]
        return self.send_raw_transaction(type_prefix + rlp.encode(items))

    def send_raw_transaction(self, raw_transaction: bytes) -> bytes:
        try:
            return self._refuse_if_queued(self._request("eth_sendRawTransaction", to_data(raw_transaction)))
        except errors.InvalidTransaction as error:
            if str(error).startswith("failed to decode"):
                raise rlp.DecodingError(str(error), raw_transaction) from error
            raise

    def _send_unsigned(self, transaction: Fields) -> bytes:
        # Signing in Python would take longer than all the rest of a transaction, so the node impersonates the sender.
        sent = self._request("eth_sendUnsignedTransaction", self._with_fees(transaction))
        return self._refuse_if_queued(sent) if "nonce" in transaction else to_bytes(sent)

    def _with_fees(self, transaction: Fields) -> Fields:
        request = formats.request(transaction)
        if request.keys().isdisjoint(("gasPrice", "maxFeePerGas", "maxPriorityFeePerGas")):
            names = ("maxFeePerGas", "maxPriorityFeePerGas") if self._has_base_fee else ("gasPrice",)
            request |= dict.fromkeys(names, hex(DEFAULT_FEE))
        elif "maxPriorityFeePerGas" in request and "maxFeePerGas" not in request:
            request["maxFeePerGas"] = hex(transaction["max_priority_fee_per_gas"] + 2 * self.get_base_fee())
        return request

    def _refuse_if_queued(self, transaction_hash: str) -> bytes:
        """The node lets a transaction with a future nonce wait, but eth-tester expects it in the next block."""
        if to_int(self._request("txpool_status")["queued"]) > 0:
            self._request("anvil_dropTransaction", transaction_hash)
            raise errors.InvalidTransaction("Invalid transaction nonce: it is higher than the sender's next one")
        return to_bytes(transaction_hash)
