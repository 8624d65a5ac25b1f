// Whole Foundry and Hardhat projects, and their transactions on pila's chains and on anvil.

import assert from "node:assert/strict";
import { appendFileSync, cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import {
  folder,
  lineOf,
  path,
  pila,
  rows,
  run,
  runAside,
  serve,
  serveRpc,
  succeed,
} from "./support.js";

const packages = path("node_modules/@foundry-rs");
const anvil = `${packages}/${readdirSync(packages).find((it) => it.startsWith("anvil-"))}/bin/anvil`;
const openZeppelin = path("../node_modules/@openzeppelin/contracts");

function write(files) {
  const cwd = folder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(`${cwd}/${name}`), { recursive: true });
    writeFileSync(`${cwd}/${name}`, text);
  }
  return cwd;
}

const builders = {
  Foundry() {
    const remapping = "@openzeppelin/contracts/=lib/contracts/";
    const config = `[profile.default]\nsolc = "${path("../solc.cjs")}"\nremappings = ["${remapping}"]`;
    const cwd = write({ "foundry.toml": config });
    cpSync(path("contracts/project"), `${cwd}/src`, { recursive: true });
    cpSync(openZeppelin, `${cwd}/lib/contracts`, {
      recursive: true,
      filter: (it) => !it.endsWith("/contracts/build"),
    });
    succeed("forge", ["build", "--root", "."], cwd);
    return { cwd, sources: "src", artifacts: "out" };
  },
  Hardhat() {
    const solidity = { version: "0.8.39", path: path("../node_modules/solc/soljson.js") };
    const cwd = write({
      "package.json": '{ "name": "bank", "type": "module" }',
      "hardhat.config.js": `export default ${JSON.stringify({ solidity })};`,
    });
    cpSync(path("contracts/project"), `${cwd}/contracts`, { recursive: true });
    succeed("hardhat", ["build"], cwd);
    return { cwd, sources: "contracts", artifacts: "artifacts" };
  },
};

/** Deploys the bank behind its proxy, and gives the proxy's address. */
function deploy(cwd, chain) {
  const deployed = (...args) =>
    succeed(pila, ["deploy", ...chain, ...args], cwd).match(/Deployed +(\w+)/)[1];
  return deployed("Front", deployed("Bank"));
}

const at = (file, text) => `${file.split("/").at(-1)}:${lineOf(file, text)}`;
const variables = (snapshot) =>
  Object.fromEntries(
    snapshot.scopes
      .filter((it) => /Arguments|Locals/.test(it.name))
      .flatMap((it) => it.rows.map(({ name, value }) => [name, value])),
  );

/** Where a deposit of 1000 stops, in the proxy, the library and OpenZeppelin's token, and a variable there. */
const stops = [
  [at(`${openZeppelin}/proxy/Proxy.sol`, "calldatacopy("), "implementation", /^0x\w{40}$/],
  [at(path("contracts/project/Fees.sol"), "fee = Rounding"), "scaled", /^3000$/],
  [at(`${openZeppelin}/token/ERC20/ERC20.sol`, "_totalSupply += value"), "value", /^970$/],
];

async function forward(url, method, params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const headers = { "content-type": "application/json" };
  return (await (await fetch(url, { method: "POST", headers, body })).json()).result;
}

for (const [tool, build] of Object.entries(builders)) {
  test(`a ${tool} project`, async (t) => {
    const { cwd, sources, artifacts } = build();

    await t.test("runs a contract by its name, with its libraries", () => {
      mkdirSync(`${cwd}/Bank`);
      const forms = [["Bank"], [`${sources}/Bank.sol:Bank`], [`${sources}/Bank.sol`]];
      for (const code of [...forms, ...[".", artifacts].map((it) => [it, "--contract", "Bank"])]) {
        const stdout = succeed(pila, ["run", ...code, "--call", "deposit", "1000"], cwd);
        assert.match(stdout, /^Event +Transfer.*value: 970/m);
      }
      assert.match(
        succeed(pila, ["run", "Fees", "--call", "on", "1000"], cwd),
        /Returned +fee: 30/,
      );
      assert.match(run(pila, ["run", "."], { cwd }).stderr, /pick one with --contract: .*:Bank/);
    });

    await t.test("opens a transaction of anvil's, with its tracers and without", async (t) => {
      const url = await serve(t, ["--port", "0"], "Listening on", { program: anvil });
      const proxy = deploy(cwd, ["--rpc", url]);
      await forward(url, "evm_setAutomine", [false]);
      const [from] = await forward(url, "eth_accounts", []);
      const deposit = (amount) => {
        const data = `0xb6b55f25${amount.toString(16).padStart(64, "0")}`;
        return forward(url, "eth_sendTransaction", [{ from, to: proxy, data, gas: "0x100000" }]);
      };
      // The first makes the second cheaper.
      const [, hash] = [await deposit(500), await deposit(1000)];
      await forward(url, "evm_mine", []);
      const { gasUsed } = await forward(url, "eth_getTransactionReceipt", [hash]);

      const without = (methods) =>
        serveRpc(t, (method, params) =>
          methods.test(method) ? undefined : forward(url, method, params),
        );
      const [tracers, state] = [
        /^(debug|trace|ots)_/,
        /^eth_get(Bal|Code|Storage|Account|TransactionCount)/,
      ];
      for (const rpc of [url, await without(tracers)]) {
        for (const [place, name, value] of stops) {
          const args = ["debug", "--tx", hash, "--rpc", rpc, "--break", place, "--json"];
          const { stdout, stderr } = await runAside(args, cwd);
          assert.equal(stderr, "");
          assert.match(variables(JSON.parse(stdout))[name], value);
        }
        const { stdout } = await runAside(["run", "--tx", hash, "--rpc", rpc, "--json"], cwd);
        assert.equal(JSON.parse(stdout).gasUsed, Number(gasUsed));
      }

      const stateless = await without(new RegExp(`${tracers.source}|${state.source}`));
      const refused = await runAside(["debug", "--tx", hash, "--rpc", stateless], cwd);
      assert.match(
        refused.stderr,
        /takes a node with debug_traceTransaction, or with the state of block/,
      );

      const dearer = await serveRpc(t, async (method, params) => {
        const result = await forward(url, method, params);
        return method === "eth_getTransactionReceipt" ? { ...result, gasUsed: "0x1" } : result;
      });
      const warned = await runAside(["profile", "--tx", hash, "--rpc", dearer], cwd);
      assert.match(
        warned.stderr,
        /differs from the receipt: it uses \d+ gas, and used 1 on the chain/,
      );

      const tried = succeed(pila, ["run", "--rpc", url, proxy, "--call", "totalSupply"], cwd);
      assert.match(tried, /Returned +1455/);
    });

    await t.test("has its lines kept by a chain that it is deployed on", () => {
      const elsewhere = folder();
      const chain = ["--data", `${elsewhere}/my chain`];
      const proxy = deploy(cwd, chain);
      assert.match(
        succeed(pila, ["call", ...chain, proxy, "totalSupply"], elsewhere),
        /Returned +0/,
      );
      const { stdout, stderr } = run(pila, ["send", ...chain, proxy, "deposit", "9000"], {
        cwd: elsewhere,
      });
      assert.match(stdout, /^At +Fees.on\(amount: 9000\).*too dear.*\nAt +Bank.deposit/m);
      assert.match(stdout, /^Undone +Asked\(amount: 9000\)/m);
      assert.equal(variables(debugAsHinted(stderr, elsewhere)).scaled, "27000");
    });

    await t.test("is refused by name once its source has changed", () => {
      appendFileSync(`${cwd}/${sources}/Fees.sol`, "// Changed.\n");
      assert.match(
        run(pila, ["run", "Bank"], { cwd }).stderr,
        /Fees.sol has changed since it was built; run `/,
      );
    });
  });
}

function debugAsHinted(stderr, cwd) {
  const [, args] = stderr.match(/to debug it: pila (.*)/);
  return JSON.parse(succeed("sh", ["-c", `"$0" ${args} --json`, pila], cwd));
}

test("a failing call on N3 has its lines and events, and opens in the debugger", () => {
  const cwd = folder();
  const market = path("contracts/Market.cs");
  for (const name of ["Stall", "Market"])
    succeed(pila, ["deploy", market, "--contract", name], cwd);
  const { stdout, stderr } = run(
    pila,
    ["send", "--from", "alice", "Market", "order", "Stall", "9"],
    { cwd },
  );
  assert.match(stdout, /^At .*Market.cs:13.*sold out.*\nAt .*Market.cs:23/m);
  assert.match(stdout, /^Undone .*Ordered.*9/m);
  const snapshot = debugAsHinted(stderr, cwd);
  assert.equal(snapshot.frames[0].location.start[0], 13);
  assert.equal(rows(snapshot, "Events").length, 1);
  assert.match(
    succeed(pila, ["run", "--data", ".pila", "Market", "--call", "order", "Stall", "2"], cwd),
    /Result +2/,
  );
});

const seven = "library Seven { function get() internal pure returns (uint256) { return 7; } }";
const importing = (source) =>
  `import "${source}"; contract App { function go() external pure returns (uint256) { return Seven.get(); } }`;
for (const [kind, files] of Object.entries({
  "a workspace's packages": {
    "node_modules/@acme/numbers/Seven.sol": seven,
    "app/package.json": "{}",
    "app/App.sol": importing("@acme/numbers/Seven.sol"),
  },
  "Foundry's dependencies": {
    "app/foundry.toml": "",
    "app/lib/outer/lib/numbers/src/Seven.sol": seven,
    "app/App.sol": importing("numbers/Seven.sol"),
  },
  "remappings as they are typed on Windows": {
    "app/remappings.txt": "numbers/ = vendor\\numbers\\\r\n",
    "app/vendor/numbers/Seven.sol": seven,
    "app/App.sol": importing("numbers/Seven.sol"),
  },
})) {
  test(`imports are found in ${kind}`, () => {
    assert.match(
      succeed(pila, ["run", "app/App.sol", "--call", "go"], write(files)),
      /Returned +7/,
    );
  });
}

test("a source with no contract is refused as such", () => {
  const cwd = write({ "Empty.sol": "uint256 constant ONE = 1;" });
  assert.match(run(pila, ["run", "Empty.sol"], { cwd }).stderr, /declares no contract/);
});

test("console.log prints in a sandbox", () => {
  const call = `address(0x636F6e736F6c652e6c6f67).staticcall(abi.encodeWithSignature("log(string,uint256)", "n is %d", 3))`;
  const cwd = write({ "Talk.sol": `contract Talk { function go() external view { ${call}; } }` });
  assert.match(
    run(pila, ["run", "Talk.sol", "--call", "go"], { cwd }).stderr,
    /console.log: n is 3/,
  );
});
