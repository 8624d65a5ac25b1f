import assert from "node:assert/strict";
import { test } from "node:test";
import {
  FeeCapTooLowError,
  InsufficientFundsError,
  IntrinsicGasTooLowError,
  NonceTooLowError,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { client, deployToken, failure, held, local, mined, newAddress } from "./setup.js";

const payment = { account: local, to: held, value: 1n };

for (const type of ["legacy", "eip1559"]) {
  test(`a payment of type ${type} costs what its receipt says`, async () => {
    const to = newAddress();
    const before = await client.getBalance(local);
    const receipt = await mined(client.sendTransaction({ ...payment, to, type }));

    assert.equal(receipt.type, type);
    assert.equal(receipt.gasUsed, 21000n);
    assert.equal((await client.getTransaction({ hash: receipt.transactionHash })).type, type);
    assert.equal(await client.getBalance({ address: to }), 1n);
    assert.equal(await client.getBalance(local), before - 1n - 21000n * receipt.effectiveGasPrice);
  });
}

test("an EIP-7702 transaction delegates an account to a contract", async () => {
  const { contract } = await deployToken(local);
  const account = privateKeyToAccount(generatePrivateKey());
  const authorization = await client.signAuthorization({ account, address: contract.address });
  const delegated = { ...contract, address: account.address };

  const receipt = await mined(
    client.writeContract({
      ...delegated,
      functionName: "approve",
      args: [held, 5n],
      authorizationList: [authorization],
    }),
  );

  assert.equal(receipt.type, "eip7702");
  assert.equal(await client.getCode(account), `0xef0100${contract.address.slice(2).toLowerCase()}`);
  const allowance = { functionName: "allowance", args: [local.address, held] };
  assert.equal(await client.readContract({ ...delegated, ...allowance }), 5n);
  assert.equal(await client.readContract({ ...contract, ...allowance }), 0n);
});

// With these set viem asks for no estimate, so the refusal comes from the send itself.
const priced = { ...payment, gas: 21000n, maxFeePerGas: 10n ** 10n, maxPriorityFeePerGas: 0n };

test("an old nonce is recognised", async () => {
  await mined(client.sendTransaction(payment));
  await failure(client.sendTransaction({ ...priced, nonce: 0 }), NonceTooLowError);
});

test("a lack of funds is recognised", async () => {
  const account = privateKeyToAccount(generatePrivateKey());
  await failure(client.sendTransaction({ ...priced, account, nonce: 0 }), InsufficientFundsError);
});

test("too little gas is recognised", async () => {
  const nonce = await client.getTransactionCount(local);
  await failure(client.sendTransaction({ ...priced, nonce, gas: 20000n }), IntrinsicGasTooLowError);
});

test("a fee cap under the base fee is recognised", async () => {
  const nonce = await client.getTransactionCount(local);
  await failure(client.sendTransaction({ ...priced, nonce, maxFeePerGas: 1n }), FeeCapTooLowError);
});
