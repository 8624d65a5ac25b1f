import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { before, test } from "node:test";
import {
  alice,
  aliceKey,
  assertTransfer,
  balanceOf,
  bob,
  cast,
  forge,
} from "../support/foundry.js";
import { httpUrl } from "../support/node.js";

const create2Deployer = "0x4e59b44847b379578588920ca78fbf26c0b4956c";

const script = (signature, ...args) =>
  forge(
    ...["script", "tests/forge/Deploy.s.sol:Deploy", "--sig", signature, ...args],
    ...["--broadcast", "--rpc-url", httpUrl, "--private-key", aliceKey],
  );

let receipts, plain, salted;

before(() => {
  script("run(address)", bob);
  const path = "build/forge/broadcast/Deploy.s.sol/31337/run-latest.json";
  const record = JSON.parse(readFileSync(path, "utf8"));
  // forge records receipts in the order they arrive, which need not be the chain's.
  receipts = record.receipts.toSorted(
    (a, b) => a.blockNumber - b.blockNumber || a.transactionIndex - b.transactionIndex,
  );
  plain = record.returns.plain.value;
  salted = record.returns.salted.value;
});

test("a script deploys and transfers", () => {
  assert.deepEqual(
    receipts.map((receipt) => receipt.status),
    ["0x1", "0x1", "0x1", "0x1"],
  );
  assert.equal(receipts[0].contractAddress, plain.toLowerCase());
  assertTransfer(receipts[2], alice, bob, 300);
  assert.equal(balanceOf(plain, alice), 700n);
  assert.equal(balanceOf(plain, bob), 300n);
});

test("a salted deployment goes through the CREATE2 deployer", () => {
  assert.equal(receipts[1].to, create2Deployer);
  assert.equal(cast("code", salted), cast("code", plain));
  assert.equal(balanceOf(salted, alice), 1600n);
  assert.equal(balanceOf(salted, bob), 400n);
});

test("a later script reads the node's state, and decodes both kinds of revert", () => {
  assert.throws(
    () => script("pay(address,address,uint256)", plain, bob, "701"),
    new RegExp(`ERC20InsufficientBalance\\(${alice}, 700, 701\\)`),
  );
  assert.throws(() => script("burn(address,uint256)", plain, "0"), /nothing to burn/);
});
