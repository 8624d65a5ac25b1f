import assert from "node:assert/strict";
import { test } from "node:test";
import { alice, aliceKey, assertTransfer, balanceOf, bob, cast } from "../support/foundry.js";
import { bytecode } from "../support/token.js";

const asAlice = ["--private-key", aliceKey];
const transfer = "transfer(address,uint256)";

function send(...args) {
  const receipt = JSON.parse(cast("send", "--json", "--timeout", "10", ...args));
  assert.equal(receipt.status, "0x1");
  return receipt;
}

const deployToken = () =>
  send(...asAlice, "--create", bytecode, "constructor(address,uint256)", alice, "1000")
    .contractAddress;

test("a local key and a node-held account transfer", () => {
  const token = deployToken();
  const modern = send(...asAlice, token, transfer, bob, "300");
  const legacy = send("--unlocked", "--from", bob, "--legacy", token, transfer, alice, "100");

  assert.deepEqual([modern.type, legacy.type], ["0x2", "0x0"]);
  assertTransfer(modern, alice, bob, 300);
  assertTransfer(legacy, bob, alice, 100);
  assert.equal(balanceOf(token, alice), 800n);
  assert.equal(balanceOf(token, bob), 200n);

  const logs = JSON.parse(cast("logs", "--json", "--from-block", "0", "--address", token));
  assert.deepEqual(logs.slice(1), [...modern.logs, ...legacy.logs]);
});

test("both kinds of revert are decoded", () => {
  const token = deployToken();
  assert.throws(
    () => send(...asAlice, token, transfer, bob, "1001"),
    new RegExp(`ERC20InsufficientBalance\\(${alice}, 1000, 1001\\)`),
  );
  assert.throws(() => cast("call", token, "burn(uint256)", "0"), /reverted: nothing to burn/);
});

test("cast run replays a mined transaction with the same gas", () => {
  const receipt = send(...asAlice, deployToken(), transfer, bob, "300");
  const trace = cast("run", receipt.transactionHash);
  assert.match(trace, /emit Transfer\(.*300\)/);
  assert.match(trace, /Transaction successfully executed/);
  assert.match(trace, new RegExp(`Gas used: ${Number(receipt.gasUsed)}$`));
});
