import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  ContractFactory,
  JsonRpcProvider,
  parseUnits,
  verifyMessage,
  verifyTypedData,
  Wallet,
  WebSocketProvider,
} from "ethers";
import { httpUrl, mnemonic, wsUrl } from "../support/node.js";
import { abi, bytecode } from "../support/token.js";
import { until } from "../support/until.js";

// The cache would give two quick sends the same nonce.
const options = { cacheTimeout: -1, pollingInterval: 20 };
const provider = new JsonRpcProvider(httpUrl, undefined, options);
after(() => provider.destroy());
const local = Wallet.fromPhrase(mnemonic, provider);
const held = await provider.getSigner(1);
const to = Wallet.createRandom().address;

async function mined(sending) {
  const transaction = await sending;
  await until("a receipt", () => provider.getTransactionReceipt(transaction.hash));
  return transaction.wait();
}

async function deployToken(signer) {
  const token = await new ContractFactory(abi, bytecode, signer).deploy(signer.address, 1000n);
  await mined(token.deploymentTransaction());
  return token;
}

for (const [name, signer] of [
  ["a local key", local],
  ["a node-held account", held],
]) {
  test(`${name} deploys and transfers`, async () => {
    const token = await deployToken(signer);
    const gasPrice = parseUnits("5", "gwei");
    const legacy = await mined(token.transfer(to, 100n, { type: 0, gasPrice }));
    const modern = await mined(token.transfer(to, 200n));

    assert.deepEqual([legacy.type, modern.type], [0, 2]);
    assert.equal(await token.balanceOf(signer), 700n);
    assert.equal(await token.balanceOf(to), 300n);
    assert.equal(modern.logs[0].eventName, "Transfer");
    const events = await token.queryFilter(token.filters.Transfer(null, to));
    assert.deepEqual(
      events.map((event) => [...event.args]),
      [
        [signer.address, to, 100n],
        [signer.address, to, 200n],
      ],
    );
  });
}

test("both kinds of revert are decoded", async () => {
  const token = await deployToken(local);
  await assert.rejects(token.transfer.staticCall(to, 1001n), ({ revert }) => {
    assert.equal(revert.name, "ERC20InsufficientBalance");
    assert.deepEqual([...revert.args], [local.address, 1000n, 1001n]);
    return true;
  });
  await assert.rejects(token.burn(0n), { code: "CALL_EXCEPTION", reason: "nothing to burn" });
});

test("the node signs messages and typed data", async () => {
  assert.equal(verifyMessage("hello", await held.signMessage("hello")), held.address);
  const vote = [
    { name: "Ballot", chainId: 31337 },
    { Vote: [{ name: "choice", type: "uint8" }] },
    { choice: 2 },
  ];
  assert.equal(verifyTypedData(...vote, await held.signTypedData(...vote)), held.address);
});

test("an error in a batch leaves the other replies alone", async (t) => {
  const sizes = [];
  await provider.on("debug", ({ payload }) => payload && sizes.push(payload.length));
  t.after(() => provider.off("debug"));
  const [chainId, unknown, receipt] = await Promise.allSettled([
    provider.send("eth_chainId", []),
    provider.send("eth_noSuchMethod", []),
    provider.send("eth_getTransactionReceipt", [`0x${"11".repeat(32)}`]),
  ]);
  assert.deepEqual(sizes, [3]);
  assert.equal(chainId.value, "0x7a69");
  assert.equal((unknown.reason.error ?? unknown.reason.info.error).code, -32601);
  assert.equal(receipt.value, null);
});

test("an old nonce is recognised", async () => {
  await mined(local.sendTransaction({ to }));
  await assert.rejects(local.sendTransaction({ to, nonce: 0, gasLimit: 21000n }), {
    code: "NONCE_EXPIRED",
  });
});

test("a lack of funds is recognised", async () => {
  const empty = Wallet.createRandom(provider);
  await assert.rejects(empty.sendTransaction({ to, value: 1n, gasLimit: 21000n }), {
    code: "INSUFFICIENT_FUNDS",
  });
});

test("a pending transaction is replaced only by a dearer one", async (t) => {
  await provider.send("evm_setAutomine", [false]);
  t.after(() => provider.send("evm_setAutomine", [true]));
  const nonce = await local.getNonce();
  const send = (gwei) =>
    local.sendTransaction({ to, nonce, gasLimit: 21000n, gasPrice: parseUnits(gwei, "gwei") });

  await send("10");
  await assert.rejects(send("9"), { code: "REPLACEMENT_UNDERPRICED" });
  const replacement = await send("20");

  await provider.send("evm_mine", []);
  assert.deepEqual((await provider.getBlock("latest")).transactions, [replacement.hash]);
});

for (const [name, connect, method] of [
  ["polling", () => new JsonRpcProvider(httpUrl, undefined, options), "eth_newFilter"],
  ["WebSocket", () => new WebSocketProvider(wsUrl), "eth_subscribe"],
]) {
  test(`a listener hears a transfer by ${name}`, async (t) => {
    const token = await deployToken(local);
    const listener = connect();
    t.after(() => listener.destroy());
    const installed = whenAnswered(listener, method);
    const heard = [];
    await token
      .connect(listener)
      .on(token.filters.Transfer(null, to), (event) => heard.push([...event.args]));
    await until(method, installed);

    await mined(token.transfer(to, 7n));

    assert.deepEqual(await until("the event", () => heard[0]), [local.address, to, 7n]);
  });
}

/** Gives a probe for whether the node has answered `method`: `on` returns before it has. */
function whenAnswered(listener, method) {
  let answered = false;
  const send = listener.send.bind(listener);
  listener.send = async (name, params) => {
    const result = await send(name, params);
    answered ||= name === method;
    return result;
  };
  return () => answered;
}
