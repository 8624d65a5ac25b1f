import assert from "node:assert/strict";
import { createTestClient, getAddress, http, publicActions, walletActions } from "viem";
import { generatePrivateKey, mnemonicToAccount, privateKeyToAddress } from "viem/accounts";
import { foundry } from "viem/chains";
import { httpUrl, mnemonic } from "../support/node.js";
import { abi, bytecode } from "../support/token.js";
import { until } from "../support/until.js";

export function connect(transport) {
  return createTestClient({
    mode: "anvil",
    chain: foundry,
    transport,
    cacheTime: 0,
    pollingInterval: 20,
  })
    .extend(publicActions)
    .extend(walletActions);
}

export const client = connect(http(httpUrl, { retryCount: 0 }));
/** Signs in this process. */
export const local = mnemonicToAccount(mnemonic);
/** A bare address, so the node signs. */
export const held = mnemonicToAccount(mnemonic, { addressIndex: 1 }).address;

export const newAddress = () => privateKeyToAddress(generatePrivateKey());

export async function mined(sending) {
  const hash = await sending;
  await until("a receipt", () =>
    client.request({ method: "eth_getTransactionReceipt", params: [hash] }),
  );
  const receipt = await client.waitForTransactionReceipt({ hash, timeout: 10_000 });
  assert.equal(receipt.status, "success");
  return receipt;
}

/** Deploys a token whose 1,000 units belong to `account`. */
export async function deployToken(account) {
  const args = [account.address ?? account, 1000n];
  const receipt = await mined(client.deployContract({ abi, bytecode, args, account }));
  const contract = { abi, address: getAddress(receipt.contractAddress), account };
  return {
    contract,
    balanceOf: (owner, at) =>
      client.readContract({ ...contract, functionName: "balanceOf", args: [owner], ...at }),
    transfer: (to, amount, options) =>
      client.writeContract({
        ...contract,
        functionName: "transfer",
        args: [to, amount],
        ...options,
      }),
  };
}

/** Asserts that `promise` rejects with an error of class `kind` among its causes, and returns it. */
export async function failure(promise, kind) {
  const error = await promise.then(
    () => assert.fail(`Expected ${kind.name}`),
    (error) => error,
  );
  const cause = error.walk((cause) => cause instanceof kind);
  assert.ok(cause, `Expected ${kind.name}, got ${error}`);
  return cause;
}
