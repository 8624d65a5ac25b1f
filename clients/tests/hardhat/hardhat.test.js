import assert from "node:assert/strict";
import { after, test } from "node:test";
import hre from "hardhat";
import { until } from "../support/until.js";

await hre.tasks.getTask("build").run({ quiet: true, noTests: true });
const connection = await hre.network.create("dev");
after(() => connection.close());
const { ethers, networkHelpers: helpers } = connection;
const [alice, bob] = await ethers.getSigners();

async function mined(sending) {
  const transaction = await sending;
  await until("a receipt", () => ethers.provider.getTransactionReceipt(transaction.hash));
  return transaction.wait();
}

async function deploy(name, ...args) {
  const contract = await ethers.deployContract(name, args);
  await mined(contract.deploymentTransaction());
  return contract;
}

const deployToken = () => deploy("Token", alice.address, 1000n);

test("a token is deployed and transferred", async () => {
  const token = await helpers.loadFixture(deployToken);
  const { logs } = await mined(token.transfer(bob, 300n));

  assert.equal(await token.balanceOf(alice), 700n);
  assert.equal(await token.balanceOf(bob), 300n);
  assert.deepEqual(
    logs.map((log) => [log.eventName, ...log.args]),
    [["Transfer", alice.address, bob.address, 300n]],
  );
});

test("loadFixture restores the same deployment, time after time", async () => {
  const token = await helpers.loadFixture(deployToken);
  for (const amount of [1n, 2n]) {
    await mined(token.transfer(bob, amount));
    assert.equal(await helpers.loadFixture(deployToken), token);
    assert.equal(await token.balanceOf(bob), 0n);
  }
});

test("both kinds of revert are decoded", async () => {
  const token = await helpers.loadFixture(deployToken);
  const revert = async (sending) => {
    const { data } = await sending.then(
      () => assert.fail("Expected a revert"),
      (error) => error,
    );
    const { name, args } = token.interface.parseError(data);
    return [name, ...args];
  };
  assert.deepEqual(await revert(token.transfer(bob, 1001n)), [
    "ERC20InsufficientBalance",
    alice.address,
    1000n,
    1001n,
  ]);
  assert.deepEqual(await revert(token.burn(0n)), ["Error", "nothing to burn"]);
});

test("time.increase moves the clock", async () => {
  const before = await helpers.time.latest();
  await helpers.time.increase(3600);
  assert.equal(await helpers.time.latest(), before + 3600);
});

test("mine adds blocks", async () => {
  const before = await helpers.time.latestBlock();
  await helpers.mine(100);
  assert.equal(await helpers.time.latestBlock(), before + 100);
});

test("an impersonated account spends a balance that was set", async () => {
  const token = await helpers.loadFixture(deployToken);
  const { address } = ethers.Wallet.createRandom();
  await mined(token.transfer(address, 10n));
  await helpers.setBalance(address, 10n ** 18n);
  await helpers.impersonateAccount(address);

  const receipt = await mined(token.connect(await ethers.getSigner(address)).transfer(bob, 4n));

  assert.equal(await token.balanceOf(address), 6n);
  assert.equal(await ethers.provider.getBalance(address), 10n ** 18n - receipt.fee);
});

test("takeSnapshot restores the state", async () => {
  const token = await helpers.loadFixture(deployToken);
  await mined(token.burn(100n));
  const snapshot = await helpers.takeSnapshot();
  await mined(token.burn(200n));
  await snapshot.restore();
  assert.equal(await token.totalSupply(), 900n);
});

test("a contract that calls console.log runs", async () => {
  const counter = await deploy("Counter");
  await mined(counter.add(5n));
  assert.equal(await counter.count(), 5n);
});
