import assert from "node:assert/strict";
import { test } from "node:test";
import { numberToHex, parseEther } from "viem";
import { client, deployToken, held, local, mined, newAddress } from "./setup.js";

const word = (value) => numberToHex(value, { size: 32 });

test("revert returns to a snapshot", async () => {
  const token = await deployToken(local);
  const head = await client.getBlock();
  const id = await client.snapshot();
  await mined(token.transfer(held, 5n));
  assert.equal(await token.balanceOf(held), 5n);

  await client.revert({ id });

  assert.equal(await token.balanceOf(held), 0n);
  assert.equal((await client.getBlock()).hash, head.hash);
});

test("mine adds blocks at an interval", async () => {
  const before = await client.getBlockNumber();
  await client.mine({ blocks: 5, interval: 60 });
  const head = await client.getBlock();
  const parent = await client.getBlock({ blockHash: head.parentHash });
  assert.equal(head.number, before + 5n);
  assert.equal(head.timestamp - parent.timestamp, 60n);
});

test("time can be set and advanced", async () => {
  const timestamp = (await client.getBlock()).timestamp + 1000n;
  await client.setNextBlockTimestamp({ timestamp });
  await client.mine({ blocks: 1 });
  assert.equal((await client.getBlock()).timestamp, timestamp);

  await client.increaseTime({ seconds: 3600 });
  await client.mine({ blocks: 1 });
  const elapsed = (await client.getBlock()).timestamp - timestamp;
  // The clock runs meanwhile.
  assert.ok(elapsed >= 3600n && elapsed < 3660n, `${elapsed} seconds passed`);
});

test("an account's balance, nonce, code and storage can be set", async () => {
  const address = newAddress();
  const returnSlotZero = "0x5f545f5260205ff3";
  await client.setBalance({ address, value: 123n });
  await client.setNonce({ address, nonce: 9 });
  await client.setCode({ address, bytecode: returnSlotZero });
  await client.setStorageAt({ address, index: 0, value: word(42) });

  assert.equal(await client.getBalance({ address }), 123n);
  assert.equal(await client.getTransactionCount({ address }), 9);
  assert.equal(await client.getCode({ address }), returnSlotZero);
  assert.equal(await client.getStorageAt({ address, slot: "0x0" }), word(42));
  assert.equal((await client.call({ to: address })).data, word(42));
});

test("an account sends only while it is impersonated", async () => {
  const token = await deployToken(local);
  const address = newAddress();
  await mined(token.transfer(address, 10n));
  await client.setBalance({ address, value: parseEther("1") });
  const send = () => token.transfer(held, 4n, { account: address });
  await assert.rejects(send);

  await client.impersonateAccount({ address });
  assert.equal((await mined(send())).from, address.toLowerCase());
  await client.stopImpersonatingAccount({ address });

  await assert.rejects(send);
  assert.equal(await token.balanceOf(address), 6n);
});

test("without automine, transactions wait and share a block", async (t) => {
  const token = await deployToken(local);
  await client.setAutomine(false);
  t.after(() => client.setAutomine(true));
  assert.equal(await client.getAutomine(), false);

  const hashes = [await token.transfer(held, 1n), await token.transfer(held, 2n)];
  assert.equal((await client.getTransaction({ hash: hashes[0] })).blockNumber, null);
  assert.equal(await token.balanceOf(held), 0n);

  await client.mine({ blocks: 1 });
  assert.deepEqual((await client.getBlock()).transactions, hashes);
  assert.equal(await token.balanceOf(held), 3n);
});
