#!/usr/bin/env python3
"""Compares the CPU time of the package `pila` with that of py-evm and pyrevm.

    peers/python.py TRANSFER SWAP [ROUNDS]

TRANSFER is a state test whose transaction calls a token's `transfer(address,uint256)`. SWAP is one whose transaction
calls `swap(bool zeroForOne, int256 amount)` on a contract that trades with a Uniswap pool. The rows for web3 use
examples/Token.bin. pila, web3, eth-tester, py-evm and pyrevm must be installed.
"""

import gc
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyrevm
from eth_abi.abi import decode, encode
from eth_utils.abi import function_signature_to_4byte_selector
from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import decode_hex
from web3 import EthereumTesterProvider, Web3
from web3.providers import BaseProvider

import pila
from pila.eth_tester import PilaBackend

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS = 7
WEB3_TRANSFERS = 30
TRANSFERS = 2000
SWAPS = 200


@dataclass
class Run:
    """A new chain, set up outside the timing."""

    work: Callable[[], None]
    # What the work has left behind. It must be the same for all that are compared.
    result: Callable[[], object]


@dataclass
class Account:
    address: str
    nonce: int
    code: bytes
    storage: dict[int, int]


@dataclass
class Workload:
    """The state of a state test, and calls of the function that its transaction calls."""

    accounts: list[Account]
    timestamp: int
    block_number: int
    sender: str
    to: str
    gas: int
    name: str
    types: list[str]
    returns: str
    calls: list[tuple[Any, ...]]

    @staticmethod
    def read(path: str, name: str, types: list[str], returns: str = "") -> "Workload":
        (test,) = json.loads(Path(path).read_text()).values()
        transaction = test["transaction"]
        data = decode_hex(transaction["data"][0])
        accounts = [
            Account(
                address,
                int(account["nonce"], 16),
                decode_hex(account["code"]),
                {int(slot, 16): int(value, 16) for slot, value in account["storage"].items()},
            )
            for address, account in test["pre"].items()
        ]
        workload = Workload(
            accounts=accounts,
            timestamp=int(test["env"]["currentTimestamp"], 16),
            block_number=int(test["env"]["currentNumber"], 16),
            sender=transaction["sender"],
            to=transaction["to"],
            gas=int(transaction["gasLimit"][0], 16),
            name=name,
            types=types,
            returns=returns,
            calls=[],
        )
        if data[:4] != function_signature_to_4byte_selector(workload.signature()):
            sys.exit(f"the transaction of {path} does not call {workload.signature()}")
        workload.calls.append(decode(types, data[4:]))
        return workload

    def signature(self) -> str:
        return f"{self.name}({','.join(self.types)})"

    def call_data(self) -> list[bytes]:
        selector = function_signature_to_4byte_selector(self.signature())
        return [selector + encode(self.types, arguments) for arguments in self.calls]

    def storage(self, read: Callable[[str, int], int]) -> list[int]:
        """The values that the pre-state's slots now have."""
        values = [read(account.address, slot) for account in self.accounts for slot in account.storage]
        if values == [value for account in self.accounts for value in account.storage.values()]:
            sys.exit(f"{self.name} changed no storage")
        return values


def transfers(path: str) -> Workload:
    workload = Workload.read(path, "transfer", ["address", "uint256"], " returns (bool)")
    ((recipient, _),) = workload.calls
    # The amounts are small so that the sender's tokens last.
    workload.calls = [(recipient, amount) for amount in range(1, TRANSFERS + 1)]
    return workload


def swaps(path: str) -> Workload:
    workload = Workload.read(path, "swap", ["bool", "int256"])
    ((zero_for_one, amount),) = workload.calls
    # Every second swap goes back, so that the price stays where the pool has liquidity.
    workload.calls = [(zero_for_one, amount), (not zero_for_one, amount)] * (SWAPS // 2)
    return workload


def on_pyrevm(workload: Workload) -> Run:
    block = pyrevm.BlockEnv(
        number=workload.block_number, timestamp=workload.timestamp, prevrandao=bytes(32), excess_blob_gas=0
    )
    evm = pyrevm.EVM(env=pyrevm.Env(block=block), spec_id="CANCUN")
    for account in workload.accounts:
        evm.insert_account_info(account.address, pyrevm.AccountInfo(nonce=account.nonce, code=account.code or None))
        for slot, value in account.storage.items():
            evm.insert_account_storage(account.address, slot, value)
    sender, to, gas, call_data = workload.sender, workload.to, workload.gas, workload.call_data()

    # pyrevm keeps all calls in one journal, so slots stay warm. It thus reports less gas, and gas is not compared.
    def work() -> None:
        for data in call_data:
            evm.message_call(sender, to, data, gas=gas)

    return Run(work, lambda: workload.storage(evm.storage))


def on_pila(workload: Workload, is_typed: bool) -> Run:
    # Cancun is the last fork that pyrevm has.
    evm = pila.Evm(hardfork="cancun")
    evm.timestamp = workload.timestamp
    evm.block_number = workload.block_number
    for account in workload.accounts:
        evm.set_nonce(account.address, account.nonce)
        evm.set_code(account.address, account.code)
        for slot, value in account.storage.items():
            evm.set_storage(account.address, slot, value)
    sender, to, gas, call_data = workload.sender, workload.to, workload.gas, workload.call_data()
    function = getattr(evm.at(to, [f"function {workload.signature()}{workload.returns}"]), workload.name)

    def raw() -> None:
        for data in call_data:
            evm.transact(to, data, sender=sender, gas=gas)

    def typed() -> None:
        for arguments in workload.calls:
            function(*arguments, sender=sender)

    return Run(typed if is_typed else raw, lambda: workload.storage(evm.storage))


def on_web3(provider: Callable[[], BaseProvider]) -> Run:
    w3 = Web3(provider())
    w3.eth.default_account = w3.eth.accounts[0]
    abi = json.loads((EXAMPLES / "Token.abi").read_text())
    factory = w3.eth.contract(abi=abi, bytecode=(EXAMPLES / "Token.bin").read_text().strip())
    deployed = w3.eth.get_transaction_receipt(factory.constructor(10**18).transact())
    token = w3.eth.contract(deployed["contractAddress"], abi=abi)
    recipient = to_checksum_address(b"\xb0" * 20)
    outcomes = []

    def work() -> None:
        for amount in range(1, WEB3_TRANSFERS + 1):
            receipt = w3.eth.get_transaction_receipt(token.functions.transfer(recipient, amount).transact())
            outcomes.append((receipt["status"], receipt["gasUsed"], [log["data"] for log in receipt["logs"]]))

    return Run(work, lambda: (outcomes, token.functions.balanceOf(recipient).call()))


def compare(title: str, count: int, rounds: int, runners: dict[str, Callable[[], Run]]) -> None:
    """Prints the best time of each runner for one of `count` operations. The first runner is the peer."""
    peer = next(iter(runners))
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(rounds):
        results = {}
        for name, prepare in runners.items():
            run = prepare()
            # Otherwise one runner would pay for collecting the chain of the one before.
            gc.collect()
            start = time.process_time()
            run.work()
            best[name] = min(best[name], time.process_time() - start)
            results[name] = run.result()
            if results[name] != results[peer]:
                sys.exit(f"{title}: {name} and {peer} have different results")
    print(title)
    for name, seconds in best.items():
        ratio = "" if name == peer else f"  {best[peer] / seconds:5.2f} times as fast"
        print(f"  {name:24} {seconds / count * 1e6:9.1f} µs{ratio}", flush=True)


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    rounds = int(sys.argv[3]) if len(sys.argv) == 4 else ROUNDS
    workloads = {"A token transfer": transfers(sys.argv[1]), "A Uniswap swap": swaps(sys.argv[2])}
    providers: dict[str, Callable[[], Run]] = {
        "eth-tester on py-evm": partial(on_web3, EthereumTesterProvider),
        "eth-tester on pila": partial(on_web3, lambda: EthereumTesterProvider(PilaBackend())),
        "pila.Provider": partial(on_web3, lambda: pila.Provider(hardfork="prague")),
    }
    compare("A token transfer and its receipt, through web3", WEB3_TRANSFERS, rounds, providers)
    for title, workload in workloads.items():
        engines: dict[str, Callable[[], Run]] = {
            "pyrevm, call data": partial(on_pyrevm, workload),
            "pila.Evm, call data": partial(on_pila, workload, is_typed=False),
            "pila.Evm, typed": partial(on_pila, workload, is_typed=True),
        }
        compare(title, len(workload.calls), rounds, engines)


if __name__ == "__main__":
    main()
