// viem and cast on a node that was started with `--hardfork amsterdam`. No transaction names its gas.

import assert from "node:assert/strict";
import { test } from "node:test";
import { alice, aliceKey, assertTransfer, balanceOf, bob, cast } from "../support/foundry.js";
import { bytecode } from "../support/token.js";
import { client, deployToken, local, mined, newAddress } from "../viem/setup.js";

const newSlot = 97_920n;

test("viem deploys a token, and pays state gas only for a new holder", async () => {
  const { contract } = await deployToken(local);
  const holder = newAddress();
  const transfer = { ...contract, account: local, functionName: "transfer", args: [holder, 5n] };
  const first = await mined(client.writeContract(transfer));
  const second = await mined(client.writeContract(transfer));

  assert.deepEqual([first.status, second.status], ["success", "success"]);
  assert.equal(first.gasUsed - second.gasUsed, newSlot);
  const balance = { ...contract, functionName: "balanceOf", args: [holder] };
  assert.equal(await client.readContract(balance), 10n);
});

test("viem pays a new account, and sees the log of that", async () => {
  const payment = { account: local, to: newAddress(), value: 1n };
  const receipt = await mined(client.sendTransaction(payment));
  assert.equal(receipt.gasUsed, 204_600n);
  assert.equal(receipt.logs[0].address, `0x${"f".repeat(39)}e`);
});

test("cast deploys a token and transfers some", () => {
  const send = (...args) =>
    JSON.parse(cast("send", "--json", "--timeout", "10", "--private-key", aliceKey, ...args));
  const constructorCall = ["constructor(address,uint256)", alice, "1000"];
  const token = send("--create", bytecode, ...constructorCall).contractAddress;
  const receipt = send(token, "transfer(address,uint256)", bob, "300");

  assertTransfer(receipt, alice, bob, 300);
  assert.ok(BigInt(receipt.gasUsed) > newSlot);
  assert.equal(balanceOf(token, bob), 300n);
});
