import asyncio
import json
import time

import pytest
from web3 import AsyncWeb3, Web3, WebSocketProvider

import pila

NOBODY = "0x" + "11" * 20


def test_flags_are_keywords():
    with pila.Node(chain_id=5, accounts=0, no_mining=True, auto_impersonate=False, fund=[NOBODY], balance=2) as node:
        assert (node.request("eth_chainId"), node.request("eth_accounts")) == ("0x5", [])
        assert node.request("anvil_getAutomine") is False
        assert int(node.request("eth_getBalance", [NOBODY, "latest"]), 16) == 2 * 10**18
        assert node.neo_request("getblockcount") == 1 and node.url is None
        with pytest.raises(pila.RpcError) as raised:
            node.request("eth_nothing")
        assert raised.value.code == -32601
    with pytest.raises(pila.Error, match="closed"):
        node.request("eth_chainId")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"chain_idd": 1}, TypeError),
        ({"chain_id": {}}, TypeError),
        ({"no_mining": 1}, TypeError),
        ({"chain_id": -1}, ValueError),
        ({"accounts": 10**6}, ValueError),
        ({"gas_limit": 1}, ValueError),
        ({"fund": "nobody"}, ValueError),
    ],
)
def test_a_bad_option_is_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        pila.Provider(**options)


def test_a_folder_and_a_dump_outlast_their_node(tmp_path):
    with pila.Node(data=tmp_path / "chain", dump_state=tmp_path / "state.json") as node:
        node.request("anvil_setBalance", [NOBODY, "0x7"])
    assert NOBODY in json.loads((tmp_path / "state.json").read_text())["accounts"]
    with pila.Node(data=tmp_path / "chain") as node:
        assert node.request("eth_getBalance", [NOBODY, "latest"]) == "0x7"


def test_a_fork_reads_its_upstream():
    with pila.Node(port=0, chain_id=77) as upstream:
        upstream.request("anvil_setBalance", [NOBODY, "0x7"])
        upstream.request("anvil_mine")
        w3 = Web3(pila.Provider(fork_url=upstream.url))
        assert w3.is_connected() and (w3.eth.chain_id, w3.eth.get_balance(NOBODY)) == (77, 7)


def test_blocks_are_mined_at_intervals():
    with pila.Node(block_time=0.01) as node:
        deadline = time.monotonic() + 30
        while node.request("eth_blockNumber") == "0x0":
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_batch_keeps_its_order():
    w3 = Web3(pila.Provider())
    with w3.batch_requests() as batch:
        batch.add(w3.eth.get_balance(NOBODY))
        batch.add(w3.eth.get_block(0))
        balance, block = batch.execute()
    assert (balance, block["number"]) == (0, 0)


def test_the_asynchronous_provider_shares_a_node_with_a_subscriber():
    async def main(node):
        w3 = AsyncWeb3(pila.AsyncProvider(node))
        async with AsyncWeb3(WebSocketProvider(node.url.replace("http", "ws"))) as subscriber:
            await subscriber.eth.subscribe("newHeads")
            await w3.eth.send_transaction({"from": (await w3.eth.accounts)[0], "to": NOBODY, "value": 3})
            head = await anext(subscriber.socket.process_subscriptions())
        return await w3.is_connected(), head["result"]["number"], await w3.eth.get_balance(NOBODY)

    with pila.Node(port=0) as node:
        assert asyncio.run(main(node)) == (True, 1, 3)
