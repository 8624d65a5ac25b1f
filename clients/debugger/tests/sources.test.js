import assert from "node:assert/strict";
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  example,
  folder,
  lineOf,
  path,
  pila,
  receiver,
  rows,
  run,
  stoppedTransfer,
  succeed,
  tokens,
} from "./support.js";

const transfer = ["--constructor-args", "1000", "--call", "transfer", receiver, "25"];
// Through IR, solc maps no code to the two lines before this one.
const line = lineOf(example("Token.sol"), "emit Transfer(msg.sender");

function assertStopsAtLine(cwd, args) {
  const now = JSON.parse(
    succeed(pila, ["debug", "--json", "--break", `Token.sol:${line}`, ...args], cwd),
  );
  assert.equal(now.frames[0].location.start[0], line);
  assert.ok(
    rows(now, "State").some((it) => it.name.startsWith("balanceOf[0x") && it.value === "975"),
  );
}

function project(files) {
  const cwd = folder();
  cpSync(example("Token.sol"), `${cwd}/contracts/Token.sol`);
  for (const [name, text] of Object.entries(files)) writeFileSync(`${cwd}/${name}`, text);
  return cwd;
}

for (const [build, settings] of Object.entries({
  plain: "",
  optimised: "optimizer = true",
  "via IR": "optimizer = true\nvia_ir = true",
})) {
  test(`Foundry's artifact gives lines and names, ${build}`, () => {
    const config = `[profile.default]\nsrc = "contracts"\nsolc = "${path("../solc.cjs")}"\n${settings}`;
    const cwd = project({ "foundry.toml": config });
    succeed("forge", ["build", "--root", "."], cwd);
    assertStopsAtLine(cwd, ["out/Token.sol/Token.json", ...transfer]);

    appendFileSync(`${cwd}/contracts/Token.sol`, "// Changed.\n");
    const { status, stderr } = run(pila, ["debug", "out/Token.sol/Token.json", ...transfer], {
      cwd,
    });
    assert.equal(status, 0);
    assert.match(stderr, /Changed since it was compiled, and set aside: contracts\/Token.sol/);
  });
}

test("Hardhat's artifact gives lines and names", () => {
  const solidity = { version: "0.8.39", path: path("../node_modules/solc/soljson.js") };
  const cwd = project({
    "package.json": '{ "name": "token", "type": "module" }',
    "hardhat.config.js": `export default ${JSON.stringify({ solidity })};`,
  });
  succeed("hardhat", ["build"], cwd);
  assertStopsAtLine(cwd, ["artifacts/contracts/Token.sol/Token.json", ...transfer]);
});

test("a Solidity file is read as Windows saves it", () => {
  const text = readFileSync(example("Token.sol"), "utf8").replace("A coin", "Una piña");
  const cwd = project({ "Token.sol": `\ufeff${text.replaceAll("\n", "\r\n")}` });
  assertStopsAtLine(cwd, ["Token.sol", ...transfer]);
});

test("a mined transaction has the lines of its source", () => {
  const cwd = project({});
  const [, address] = succeed(pila, ["deploy", "contracts/Token.sol", "1000"], cwd).match(
    /Deployed +(\w+)/,
  );
  const [hash] = succeed(pila, ["send", address, "transfer", receiver, "25"], cwd).match(
    /0x[0-9a-f]{64}/,
  );
  assertStopsAtLine(cwd, ["contracts/Token.sol", "--tx", hash]);
});

const motto = 'motto = "A motto that is longer than one slot"';
const vaults = {
  "Vault.sol": [
    "first = 1",
    "second = 2",
    "tilt = -3",
    motto,
    "marks.length = 1",
    "marks[0] = -5",
    'locks[""][7].until = 9',
    `locks[""][7].holder = 0x${"0".repeat(40)}`,
  ],
  "Vault.vy": [
    motto,
    "marks.length = 1",
    "marks[0] = -5",
    "pair[0] = 0x00000000",
    "pair[1] = 0xc0ffee00",
    `locks[7].(word 0) = 0x${"9".padStart(64, "0")}`,
  ],
};
for (const [file, state] of Object.entries(vaults)) {
  test(`each kind of variable of ${file} has its value`, () => {
    const args = [
      "debug",
      path(`contracts/${file}`),
      "--call",
      "fill",
      "--step",
      "100000",
      "--json",
    ];
    const end = JSON.parse(succeed(pila, args));
    assert.deepEqual(
      rows(end, "State").map((it) => `${it.name} = ${it.value}`),
      state,
    );
  });
}

test("the storage layout that is worked out from the sources is solc's", () => {
  const cwd = project({
    "foundry.toml": `[profile.default]\nsrc = "contracts"\nsolc = "${path("../solc.cjs")}"\nremappings = ["@openzeppelin/=${path("../node_modules/@openzeppelin/")}"]`,
    "contracts/Club.sol": readFileSync(path("contracts/Club.sol")),
  });
  const state = (...flags) => {
    succeed("forge", ["build", "--root", ".", "--force", ...flags], cwd);
    const args = ["debug", "Club", "--call", "join", "--step", "1000000", "--json"];
    return rows(JSON.parse(succeed(pila, args, cwd)), "State").map(
      (it) => `${it.name} = ${it.value}`,
    );
  };
  const workedOut = state();
  assert.deepEqual(workedOut, state("--extra-output", "storageLayout"));
  for (const row of ["low = -7", "seats[1].taken = true", "FEE = 2000000000", "size = 12"]) {
    assert.ok(workedOut.includes(row), `${row} is not in ${workedOut}`);
  }
});

test("an optimised build's traces have a modifier's function, and none that only shares code", () => {
  const cwd = project({
    "foundry.toml": `[profile.default]\nsrc = "contracts"\nsolc = "${path("../solc.cjs")}"\noptimizer = true`,
    "contracts/Vault.sol": readFileSync(path("contracts/Vault.sol")),
  });
  succeed("forge", ["build", "--root", "."], cwd);
  const trace = (...call) =>
    run(pila, ["run", "out/Vault.sol/Vault.json", "--call", ...call], { cwd }).stdout.match(
      /(?<=^At +)[\w.]+/gm,
    );
  assert.deepEqual(
    [trace("enter"), trace("open", "1"), trace("shut", "10")],
    [["Vault.closed", "Vault.enter"], ["Vault.open"], ["Vault.shut"]],
  );
});

test("an exception that passes a finally is traced to its throw", () => {
  const cwd = folder();
  succeed(pila, ["compile", "--no-optimize", path("contracts/Paths.cs")], cwd);
  const { stdout } = run(pila, ["run", "Paths.nef", "--call", "tidy", "1"], { cwd });
  assert.match(stdout, /^At .*throw new Exception\("no"\)/m);
});

test("a failure prints its stack trace and its calls", () => {
  const shop = path("contracts/Shop.sol");
  const { status, stdout } = run(pila, ["run", shop, "--call", "sell", "0"]);
  assert.equal(status, 1);
  const trace = [
    ["Till.ring", "require"],
    ["Shop.charge", "till.ring"],
    ["Shop.sell", "return charge"],
  ];
  assert.deepEqual(
    stdout.match(/(?<=^At +)\S.*?\.sol:\d+\)/gm),
    trace.map(([name, text]) => `${name}(price: 0) (Shop.sol:${lineOf(shop, text)})`),
  );
  assert.match(
    stdout,
    /^Calls +Shop.sell\(price: 0\) -> revert.*\n +Till.ring\(price: 0\) -> revert/m,
  );
  assert.ok(!stdout.includes("\x1b"));
});

for (const [language, token] of Object.entries(tokens)) {
  test(`the parts of a ${language} profile add up to the gas of a plain run`, () => {
    const args = [...stoppedTransfer(token).slice(0, -2), "--json"];
    const [plain, profile] = ["run", "profile"].map((it) =>
      JSON.parse(succeed(pila, [it, ...args])),
    );
    for (const parts of [profile.functions, profile.lines, profile.opcodes]) {
      const sum = [...parts, ...profile.other].reduce((sum, it) => sum + it.gas, 0);
      assert.equal(sum, Number(plain.gasUsed ?? plain.gasconsumed));
    }
    assert.ok(profile.lines.some((it) => it.source?.includes(token.text)));
  });
}

test("a compiler's error passes through, and a missing compiler is named", () => {
  const cwd = project({ "Bad.sol": "contract Bad { uint x = y; }", "Bad.vy": "x: uint257" });
  for (const [file, error, compiler] of [
    ["Bad.sol", /Undeclared identifier/, /no `solc`/],
    ["Bad.vy", /uint257/, /no `vyper`/],
  ]) {
    for (const [env, pattern] of [
      [process.env, error],
      [{ PATH: cwd }, compiler],
    ]) {
      const { status, stderr } = run(pila, ["run", file], { cwd, env });
      assert.equal(status, 2);
      assert.match(stderr, pattern);
    }
  }
});
