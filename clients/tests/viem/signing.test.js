import assert from "node:assert/strict";
import { test } from "node:test";
import { recoverMessageAddress, recoverTypedDataAddress } from "viem";
import { client, held, local } from "./setup.js";

test("the node holds the mnemonic's accounts", async () => {
  assert.deepEqual((await client.getAddresses()).slice(0, 2), [local.address, held]);
});

test("the node signs a message", async () => {
  const message = "héllo";
  const signature = await client.signMessage({ account: held, message });
  assert.equal(await recoverMessageAddress({ message, signature }), held);
});

test("the node signs typed data", async () => {
  const order = {
    domain: { name: "Shop", version: "1", chainId: 31337, verifyingContract: local.address },
    types: {
      Order: [
        { name: "buyer", type: "address" },
        { name: "items", type: "Item[]" },
        { name: "note", type: "bytes" },
      ],
      Item: [
        { name: "name", type: "string" },
        { name: "price", type: "uint256" },
      ],
    },
    primaryType: "Order",
    message: {
      buyer: held,
      items: [
        { name: "tea", price: 3n },
        { name: "pot", price: 2n ** 100n },
      ],
      note: "0xbeef",
    },
  };
  const signature = await client.signTypedData({ account: held, ...order });
  assert.equal(await recoverTypedDataAddress({ ...order, signature }), held);
});
