import asyncio
import json
import os
import unittest
from pathlib import Path

from eth_account import Account
from eth_account.messages import encode_defunct
from web3 import AsyncWeb3, HTTPProvider, Web3, WebSocketProvider
from web3.exceptions import ContractCustomError, ContractLogicError
from web3.middleware import SignAndSendRawMiddlewareBuilder

URL = os.environ["RPC_URL"]
ARTIFACT = json.loads(
    (Path(__file__).parents[2] / "build/forge/out/Token.sol/Token.json").read_text()
)

w3 = Web3(HTTPProvider(URL))
held = w3.eth.accounts[0]
recipient = Account.create().address


def mined(transaction_hash):
    receipt = w3.eth.wait_for_transaction_receipt(transaction_hash, timeout=10, poll_latency=0.01)
    assert receipt.status == 1
    return receipt


def deploy_token(holder):
    factory = w3.eth.contract(abi=ARTIFACT["abi"], bytecode=ARTIFACT["bytecode"]["object"])
    receipt = mined(factory.constructor(holder, 1000).transact({"from": holder}))
    return factory(receipt.contractAddress)


def transfer(token, sender, amount):
    return mined(token.functions.transfer(recipient, amount).transact({"from": sender}))


class Http(unittest.TestCase):
    def check_transfer(self, sender):
        token = deploy_token(sender)
        receipt = transfer(token, sender, 300)

        self.assertEqual(token.functions.balanceOf(sender).call(), 700)
        self.assertEqual(token.functions.balanceOf(recipient).call(), 300)
        (event,) = token.events.Transfer().process_receipt(receipt)
        self.assertEqual(dict(event.args), {"from": sender, "to": recipient, "value": 300})

    def test_a_node_held_account_deploys_and_transfers(self):
        self.check_transfer(held)

    def test_a_local_key_deploys_and_transfers(self):
        local = Account.create()
        mined(w3.eth.send_transaction({"from": held, "to": local.address, "value": 10**18}))
        w3.middleware_onion.inject(SignAndSendRawMiddlewareBuilder.build(local), layer=0)
        self.check_transfer(local.address)

    def test_a_custom_error_is_decoded(self):
        with self.assertRaises(ContractCustomError) as caught:
            deploy_token(held).functions.transfer(recipient, 1001).call({"from": held})
        data = Web3.to_bytes(hexstr=caught.exception.data)
        signature = "ERC20InsufficientBalance(address,uint256,uint256)"
        self.assertEqual(data[:4], Web3.keccak(text=signature)[:4])
        sender, balance, needed = w3.codec.decode(["address", "uint256", "uint256"], data[4:])
        self.assertEqual((sender.lower(), balance, needed), (held.lower(), 1000, 1001))

    def test_a_revert_string_is_decoded(self):
        with self.assertRaises(ContractLogicError) as caught:
            deploy_token(held).functions.burn(0).transact({"from": held})
        self.assertEqual(caught.exception.message, "execution reverted: nothing to burn")

    def test_the_node_signs_a_message(self):
        signature = w3.eth.sign(held, text="hello")
        signer = Account.recover_message(encode_defunct(text="hello"), signature=signature)
        self.assertEqual(signer, held)

    def test_a_batch_is_answered(self):
        token = deploy_token(held)
        with w3.batch_requests() as batch:
            batch.add(w3.eth.get_block(0))
            batch.add(token.functions.symbol())
            batch.add(token.functions.balanceOf(held))
            genesis, symbol, balance = batch.execute()
        self.assertEqual((genesis.number, symbol, balance), (0, "TOK", 1000))

    def test_a_filter_finds_past_and_new_events(self):
        token = deploy_token(held)
        events = token.events.Transfer.create_filter(from_block=0)
        self.assertEqual([event.args.value for event in events.get_all_entries()], [1000])
        # Nodes differ on whether the first poll repeats the past.
        events.get_new_entries()
        transfer(token, held, 7)
        self.assertEqual([event.args.value for event in events.get_new_entries()], [7])


class WebSocket(unittest.IsolatedAsyncioTestCase):
    """web3.py sends its JSON in binary frames."""

    async def test_subscriptions_deliver_logs_and_blocks(self):
        token = deploy_token(held)
        async with AsyncWeb3(WebSocketProvider(URL.replace("http", "ws", 1))) as socket:
            self.assertEqual(await socket.eth.chain_id, 31337)
            logs = await socket.eth.subscribe("logs", {"address": token.address})
            heads = await socket.eth.subscribe("newHeads")

            receipt = transfer(token, held, 7)

            stream = socket.socket.process_subscriptions()
            messages = [await asyncio.wait_for(anext(stream), 10) for _ in range(2)]
            results = {message["subscription"]: message["result"] for message in messages}
            self.assertEqual(token.events.Transfer().process_log(results[logs]).args.value, 7)
            self.assertEqual(results[heads]["hash"], receipt.blockHash)
            self.assertTrue(await socket.eth.unsubscribe(logs))
