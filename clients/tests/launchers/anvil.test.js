// Programs that start anvil, each given pila through a link of that name. The node at RPC_URL is not used.

import assert from "node:assert/strict";
import { mkdtempSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { createAnvil } from "@viem/anvil";
import { Instance, Server } from "prool";
import { createTestClient, http, publicActions } from "viem";

const folder = mkdtempSync(join(tmpdir(), "pila-launchers-"));
symlinkSync(process.env.PILA, join(folder, "anvil"));
process.env.PATH = folder + delimiter + process.env.PATH;

const connect = (url) =>
  createTestClient({ mode: "anvil", transport: http(url) }).extend(publicActions);

async function assertIsFreshPila(client) {
  assert.match(await client.request({ method: "web3_clientVersion" }), /pila/);
  assert.equal(await client.getChainId(), 7);
  await client.mine({ blocks: 2 });
  assert.equal(await client.getBlockNumber(), 2n);
}

test("prool starts a node for each worker", async (context) => {
  const instance = Instance.anvil({ chainId: 7, noMining: true, order: "fifo" });
  const server = Server.create({ instance, host: "127.0.0.1" });
  context.after(await server.start());
  for (const worker of [1, 2]) {
    await assertIsFreshPila(connect(`http://127.0.0.1:${server.address().port}/${worker}`));
  }
});

test("@viem/anvil starts and stops a node", async (context) => {
  const anvil = createAnvil({ chainId: 7, port: 0, pruneHistory: true });
  let port;
  anvil.on("message", (text) => {
    port ??= /Listening on .*:(\d+)/.exec(text)?.[1];
  });
  await anvil.start();
  context.after(() => anvil.stop());
  await assertIsFreshPila(connect(`http://127.0.0.1:${port}`));
});
