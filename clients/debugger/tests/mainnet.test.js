// Opens each transaction of recorded mainnet blocks, from a node that has only their state.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { toBeHex, toQuantity, ZeroHash } from "ethers";
import { folder, runAside, serveRpc } from "./support.js";

const recorded = process.env.PILA_RECORDED_BLOCKS;

/** The two blocks of at least this many transactions that have the fewest are used. */
const ENOUGH = Number(process.env.TRANSACTIONS ?? 30);

function nodeOf({ number, hash, header, blockHashes, pre, transactions, expected }) {
  const place = { blockHash: hash, blockNumber: toQuantity(number) };
  const mined = transactions.map((it, index) => ({
    ...it,
    ...place,
    transactionIndex: toQuantity(index),
  }));
  const index = (hash) => mined.findIndex((it) => it.hash === hash);
  const hashOf = (n) =>
    ({ ...blockHashes, [number]: hash, [number - 1]: header.parentHash })[n] ?? toBeHex(n + 1, 32);
  const block = (n, isWhole) => ({
    ...header,
    number: toQuantity(n),
    hash: hashOf(n),
    parentHash: hashOf(n - 1),
    gasUsed: expected.gasUsed,
    ...(header.excessBlobGas && { parentBeaconBlockRoot: ZeroHash }),
    transactions: n === number ? mined.map((it) => (isWhole ? it : it.hash)) : [],
  });
  const slot = (address, key) =>
    Object.entries(pre[address]?.storage ?? {}).find(([it]) => BigInt(it) === BigInt(key))?.[1];
  const methods = {
    eth_chainId: () => "0x1",
    eth_blockNumber: () => toQuantity(number),
    eth_getBlockByNumber: (n, isWhole) => block(n === "latest" ? number : Number(n), isWhole),
    eth_getTransactionByHash: (hash) => mined[index(hash)],
    eth_getTransactionReceipt: (hash) => ({
      ...place,
      ...expected.transactions[index(hash)],
      transactionHash: hash,
      logs: [],
    }),
    eth_getBalance: (address) => pre[address]?.balance ?? "0x0",
    eth_getTransactionCount: (address) => toQuantity(pre[address]?.nonce ?? 0),
    eth_getCode: (address) => pre[address]?.code ?? "0x",
    eth_getStorageAt: (address, key) => toBeHex(slot(address, key) ?? 0, 32),
  };
  return (method, params) => methods[method]?.(...params);
}

const skip = !recorded && "PILA_RECORDED_BLOCKS names no folder of blocks";
test("mainnet's transactions open with their gas", { skip, timeout: Infinity }, async (t) => {
  const blocks = readdirSync(recorded)
    .filter((it) => it.endsWith(".json"))
    .map((it) => JSON.parse(readFileSync(`${recorded}/${it}`)))
    .filter((it) => it.transactions.length >= ENOUGH)
    .sort((a, b) => a.transactions.length - b.transactions.length);
  const cwd = folder();
  for (const block of blocks.slice(0, 2)) {
    const url = await serveRpc(t, nodeOf(block));
    let longest = 0;
    for (const [index, { hash }] of block.transactions.entries()) {
      const start = performance.now();
      const { stdout, stderr } = await runAside(
        ["profile", "--tx", hash, "--rpc", url, "--json"],
        cwd,
      );
      longest = Math.max(longest, performance.now() - start);
      // The recording has no logs to put in the receipts.
      assert.match(stderr, /^$|it emits other events/);
      const { opcodes, other } = JSON.parse(stdout);
      const gas = [...opcodes, ...other].reduce((sum, it) => sum + it.gas, 0);
      assert.equal(gas, Number(block.expected.transactions[index].gasUsed), hash);
    }
    const count = block.transactions.length;
    t.diagnostic(
      `block ${block.number}: ${count} transactions, the slowest in ${longest.toFixed()} ms`,
    );
  }
});
