import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { httpUrl } from "./node.js";

/** The test mnemonic's first account, with its well-known key, and its second. */
export const alice = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
export const aliceKey = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
export const bob = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";

/** Runs a Foundry tool against the node, and returns its output. Throws if it fails. */
function run(tool, args) {
  const env = { ...process.env, ETH_RPC_URL: httpUrl, NO_COLOR: "1" };
  const result = spawnSync(tool, args, { env, encoding: "utf8", timeout: 30_000 });
  if (result.status !== 0) {
    throw new Error(`${tool} ${args[0]} failed: ${result.error ?? result.stdout + result.stderr}`);
  }
  return result.stdout.trim();
}

export const cast = (...args) => run("cast", args);
export const forge = (...args) => run("forge", args);

export const balanceOf = (token, owner) => BigInt(cast("call", token, "balanceOf(address)", owner));

/** Asserts that `receipt` has one log, and that it is this transfer. */
export function assertTransfer(receipt, from, to, value) {
  assert.equal(receipt.logs.length, 1);
  const [{ topics, data }] = receipt.logs;
  const expected = [cast("sig-event", "Transfer(address,address,uint256)"), from, to, value];
  assert.deepEqual([...topics, data].map(BigInt), expected.map(BigInt));
}
