import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Contract, JsonRpcProvider, Wallet } from "ethers";
import { createWalletClient, http, publicActions } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { until } from "../tests/support/until.js";

const neon = createRequire(new URL("../neo/", import.meta.url))("@cityofzion/neon-js");

const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), "utf8");
const abi = JSON.parse(example("Token.abi"));
const bytecode = `0x${example("Token.bin").trim()}`;

const key = generatePrivateKey();
const account = privateKeyToAccount(key);
const payee = privateKeyToAccount(generatePrivateKey()).address;
const [neoAccount, neoPayee] = [new neon.wallet.Account(), new neon.wallet.Account()];

const folder = mkdtempSync(join(tmpdir(), "pila-cluster-"));
let up;
let nodes;

before(async () => {
  const fund = `${account.address},${neoAccount.address}`;
  execFileSync(process.env.PILA, ["cluster", "init", "--validators", "4", "--fund", fund, folder]);
  up = spawn(process.env.PILA, ["cluster", "up", folder, "--port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  let printed = "";
  up.stdout.on("data", (text) => {
    printed += text;
  });
  await until("the nodes", () => printed.includes("All nodes are running"));
  nodes = [0, 1, 2, 3].map((seat) => {
    const urlAfter = (words) => `http://${printed.match(`node${seat}  ${words} (\\S+)`)[1]}`;
    const [url, neoUrl] = [urlAfter("Listening on"), urlAfter("Neo's RPC is on")];
    const viem = createWalletClient({ account, transport: http(url), pollingInterval: 50 });
    return { url, neoUrl, viem: viem.extend(publicActions), neo: new neon.rpc.RPCClient(neoUrl) };
  });
});

after(async () => {
  up.kill();
  await once(up, "exit");
  rmSync(folder, { recursive: true });
});

/** Waits until every node has a transaction's receipt, and returns the first's. */
async function finalEverywhere(hash) {
  const receipts = await Promise.all(
    nodes.map(({ viem }) =>
      until("a receipt", () => viem.getTransactionReceipt({ hash }).catch(() => null)),
    ),
  );
  for (const receipt of receipts) assert.deepEqual(receipt, { ...receipts[0], status: "success" });
  return receipts[0];
}

test("viem and ethers move an ERC-20 token through every node", async () => {
  const deployment = await nodes[0].viem.deployContract({ abi, bytecode, args: [1000n] });
  const address = (await finalEverywhere(deployment)).contractAddress;
  for (const { url, viem } of nodes) {
    const args = [payee, 1n];
    const hash = await viem.writeContract({ address, abi, functionName: "transfer", args });
    await viem.waitForTransactionReceipt({ hash });

    const provider = new JsonRpcProvider(url, undefined, { pollingInterval: 50 });
    const sent = await new Contract(address, abi, new Wallet(key, provider)).transfer(payee, 10n);
    await sent.wait(1, 30_000);
    provider.destroy();
    await finalEverywhere(sent.hash);
  }
  for (const { viem } of nodes) {
    const call = { address, abi, functionName: "balanceOf", args: [payee] };
    assert.equal(await viem.readContract(call), 44n);
  }
});

test("neon-js moves NEO through every node", async () => {
  const networkMagic = (await nodes[0].neo.getVersion()).protocol.network;
  const neoOn = ({ neoUrl }) =>
    new neon.experimental.nep17.NEOContract({
      rpcAddress: neoUrl,
      account: neoAccount,
      networkMagic,
    });
  for (const node of nodes) {
    const hash = await neoOn(node).transfer(neoAccount.address, neoPayee.address, 3);
    for (const { neo } of nodes) {
      const log = await until("a log", () => neo.getApplicationLog(hash).catch(() => null));
      assert.equal(log.executions[0].vmstate, "HALT");
    }
  }
  for (const node of nodes) assert.equal(await neoOn(node).balanceOf(neoPayee.address), 12);
});

test("all four have the same blocks on both chains", async () => {
  const height = Number(await nodes[0].viem.getBlockNumber({ cacheTime: 0 }));
  assert.ok(height >= 13);
  for (let at = 0; at <= height; at++) {
    const hashes = async ({ viem, neo }) => [
      (await viem.getBlock({ blockNumber: BigInt(at) })).hash,
      await neo.getBlockHash(at),
    ];
    const all = await Promise.all(nodes.map(hashes));
    for (const own of all) assert.deepEqual(own, all[0]);
  }
});
