"""Forks of neo-go's chain, and what else pila has from neo-go: earlier states and subscriptions."""

import asyncio
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp

from support.accounts import ALICE, BOB
from support.deployed import COIN, CONTRACTS, DESTROYED, OUTER
from support.neo_go import follower
from support.played import Played
from support.privnet import BUILD
from support.rpc import PILA, Json, Node
from support.scripts import GAS, NEO, POLICY, call, transfer
from support.twins import Twins

STREAMS = (
    "block_added",
    "header_of_added_block",
    "transaction_added",
    "transaction_executed",
    "notification_from_execution",
)


@contextmanager
def started(*flags: str) -> Iterator[Node]:
    command = [os.environ["PILA"], "node", "--port", "0", "--quiet", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            line = next(it for it in process.stdout if it.startswith("Neo's RPC is on"))
            yield Node(f"http://{line.split()[-1]}")
        finally:
            process.kill()


def pila(node: Node, line: str) -> str:
    command = [os.environ["PILA"], *line.split(), "--rpc", node.url]
    done = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{line}: {done.stdout}{done.stderr}"
    return done.stdout


def all_stored(node: Node, contract: object) -> list[Json]:
    pages = [node.result("findstorage", contract, b"", 0)]
    while pages[-1]["truncated"]:
        pages.append(node.result("findstorage", contract, b"", pages[-1]["next"]))
    return [entry for page in pages for entry in page["results"]]


async def events_of_next_block(chain: Twins, script: bytes) -> list[list[Json]]:
    async with aiohttp.ClientSession() as session:
        sockets = [await session.ws_connect(f"{it.url}/ws") for it in (PILA, chain.neo_go)]
        for socket in sockets:
            for stream in STREAMS:
                request = {"jsonrpc": "2.0", "id": 1, "method": "subscribe", "params": [stream]}
                await socket.send_json(request)
                await socket.receive_json()
        chain.halts(script, ALICE)
        both = []
        for socket in sockets:
            events = [await socket.receive_json(timeout=20)]
            while events[-1]["method"] != "block_added":
                events.append(await socket.receive_json(timeout=20))
            both.append(events)
        return both


class Forks(Played):
    def test_the_rest_of_the_history_runs_alike_on_a_fork_of_any_block(self) -> None:
        last = len(self.blocks) - 1
        for height in (0, last // 3, last - 8):
            with started("--temp", "--neo-fork-url", f"{self.chain.neo_go.url}@{height}") as fork:
                for block in self.blocks[height + 1 :]:
                    fork.result("submitblock", PILA.result("getblock", block["index"]))
                    for executed in (block, *block["tx"]):
                        request = "getapplicationlog", executed["hash"]
                        self.assertEqual(fork.result(*request), PILA.result(*request))
                for contract in set(CONTRACTS) - {DESTROYED}:
                    request = "getcontractstate", contract.hash
                    self.assertEqual(fork.result(*request), PILA.result(*request))

    def test_a_fork_lists_all_storage(self) -> None:
        with started("--temp", "--neo-fork-url", self.chain.neo_go.url) as fork:
            for contract in (GAS, NEO, POLICY, OUTER.hash):
                theirs = all_stored(self.chain.neo_go, contract)
                self.assertEqual(all_stored(fork, contract), theirs)

    def test_earlier_states(self) -> None:
        script = call(COIN.hash, "balanceOf", ALICE.hash) + call(GAS, "balanceOf", BOB.hash)
        with started("--temp", "--neo-fork-url", self.chain.neo_go.url) as fork:
            for height in range(len(self.blocks) // 3, len(self.blocks), 7):
                theirs = self.chain.neo_go.result("invokescripthistoric", height, script)
                self.assertEqual(theirs["state"], "HALT")
                for node in (PILA, fork):
                    ours = node.result("invokescripthistoric", height, script)
                    for field in ("stack", "gasconsumed"):
                        self.assertEqual(ours[field], theirs[field])

    def test_an_update_is_rehearsed_through_neo_go(self) -> None:
        (BUILD / "outer.nef").write_bytes(OUTER.nef)
        (BUILD / "outer.manifest.json").write_text(OUTER.manifest)
        line = f"deploy outer.nef --update --dry-run --address 0x{OUTER.hash}"
        self.assertRegex(pila(self.chain.neo_go, line), r"and 20 transactions .*: 0 differences")

    def test_subscribers_get_equal_events(self) -> None:
        script = transfer(COIN.hash, ALICE, BOB.hash, 1)
        ours, theirs = asyncio.run(events_of_next_block(self.chain, script))
        for event in theirs:
            # An extension of neo-go's.
            event["params"][0].pop("invocations", None)
        self.maxDiff = None
        self.assertEqual(ours, theirs)

    def test_a_fork_sends_as_a_tokens_owner_and_answers_once_neo_go_has_stopped(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        send = f"send 0x{COIN.hash} transfer {ALICE.address} bob 25 null --from {ALICE.address}"
        with follower() as neo_go:
            for height in range(1, PILA.result("getblockcount")):
                neo_go.result("submitblock", PILA.result("getblock", height))
            flags = "--data", folder, "--neo-fork-url", neo_go.url
            with started(*flags) as fork:
                self.assertIn("Result    true", pila(fork, send))
        with started(*flags, "--retries", "0") as fork:
            self.assertIn("Result    true", pila(fork, send))
            self.assertIn("Result    50", pila(fork, f"call 0x{COIN.hash} balanceOf bob"))
            unread = call(COIN.hash, "balanceOf", OUTER.hash)
            self.assertEqual(fork.error_code("invokescript", unread), -32603)
