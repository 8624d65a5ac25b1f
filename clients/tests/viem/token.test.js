import assert from "node:assert/strict";
import { test } from "node:test";
import { ContractFunctionRevertedError, http, parseEventLogs } from "viem";
import { httpUrl } from "../support/node.js";
import { abi } from "../support/token.js";
import { client, connect, deployToken, failure, held, local, mined, newAddress } from "./setup.js";

for (const [signer, account, from] of [
  ["a local key", local, local.address],
  ["a node-held account", held, held],
]) {
  test(`${signer} deploys and transfers`, async () => {
    const token = await deployToken(account);
    const to = newAddress();
    const { logs, blockNumber } = await mined(token.transfer(to, 300n));

    assert.equal(await token.balanceOf(from), 700n);
    assert.equal(await token.balanceOf(to), 300n);
    assert.equal(await token.balanceOf(to, { blockNumber: blockNumber - 1n }), 0n);

    const events = parseEventLogs({ abi, logs, eventName: "Transfer" });
    assert.deepEqual(
      events.map((event) => event.args),
      [{ from, to, value: 300n }],
    );
    const query = { ...token.contract, eventName: "Transfer", args: { to }, fromBlock: 0n };
    assert.deepEqual(await client.getContractEvents(query), events);
  });
}

for (const action of ["simulateContract", "estimateContractGas", "writeContract"]) {
  test(`${action} decodes both kinds of revert`, async () => {
    const { contract } = await deployToken(local);
    const revert = (functionName, args) =>
      failure(client[action]({ ...contract, functionName, args }), ContractFunctionRevertedError);

    const { data } = await revert("transfer", [held, 1001n]);
    assert.equal(data.errorName, "ERC20InsufficientBalance");
    assert.deepEqual(data.args, [local.address, 1000n, 1001n]);
    assert.equal((await revert("burn", [0n])).reason, "nothing to burn");
  });
}

test("calls go in one batch", async () => {
  const { contract } = await deployToken(local);
  let requests = 0;
  const batching = connect(http(httpUrl, { batch: true, onFetchRequest: () => void requests++ }));
  const results = await Promise.all([
    batching.getChainId(),
    batching.readContract({ ...contract, functionName: "symbol" }),
    batching.readContract({ ...contract, functionName: "totalSupply" }),
  ]);
  assert.deepEqual(results, [31337, "TOK", 1000n]);
  assert.equal(requests, 1);
});
