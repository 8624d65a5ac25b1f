import assert from "node:assert/strict";
import { test } from "node:test";
import { webSocket } from "viem";
import { wsUrl } from "../support/node.js";
import { until } from "../support/until.js";
import { client, connect, deployToken, held, local, mined } from "./setup.js";

test("filters give each change once", async () => {
  const token = await deployToken(local);
  const logs = await client.createContractEventFilter({ ...token.contract, eventName: "Transfer" });
  const blocks = await client.createBlockFilter();
  const pending = await client.createPendingTransactionFilter();
  const changes = (filter) => client.getFilterChanges({ filter });
  // Nodes differ on whether a new log filter begins with the latest block.
  await changes(logs);

  const receipt = await mined(token.transfer(held, 7n));

  assert.deepEqual(
    (await changes(logs)).map((log) => log.args),
    [{ from: local.address, to: held, value: 7n }],
  );
  assert.deepEqual(await changes(blocks), [receipt.blockHash]);
  assert.deepEqual(await changes(pending), [receipt.transactionHash]);
  for (const filter of [logs, blocks, pending]) {
    assert.deepEqual(await changes(filter), []);
    assert.equal(await client.uninstallFilter({ filter }), true);
  }
});

test("subscriptions deliver logs, blocks and pending transactions", async (t) => {
  const token = await deployToken(local);
  const { transport } = connect(webSocket(wsUrl, { keepAlive: false, reconnect: false }));
  t.after(async () => (await transport.getRpcClient()).close());
  // The watch actions do not say when the node has accepted a subscription; the transport does.
  const subscribe = async (...params) => {
    const seen = [];
    const onData = ({ result }) => seen.push(result);
    const { unsubscribe } = await transport.subscribe({ params, onData });
    return { first: () => until(params[0], () => seen[0]), unsubscribe };
  };
  const logs = await subscribe("logs", { address: token.contract.address });
  const heads = await subscribe("newHeads");
  const pending = await subscribe("newPendingTransactions");

  const receipt = await mined(token.transfer(held, 7n));

  const log = await logs.first();
  assert.equal(log.transactionHash, receipt.transactionHash);
  assert.deepEqual(log.topics, receipt.logs[0].topics);
  assert.equal(BigInt(log.data), 7n);
  assert.equal((await heads.first()).hash, receipt.blockHash);
  assert.equal(await pending.first(), receipt.transactionHash);
  for (const { unsubscribe } of [logs, heads, pending]) {
    assert.equal((await unsubscribe()).result, true);
  }
});
