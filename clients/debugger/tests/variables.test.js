// Compares the variables that the debugger shows with those that generated programs log. Each
// program is also debugged without its logs, since they keep the optimiser from moving code.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { AbiCoder } from "ethers";
import solc from "solc";
import { frames, launch, threadId } from "./adapter.js";
import { callArguments, generate } from "./programs.js";
import { folder, path, pila, rows, run } from "./support.js";

const [firstSeed, endSeed] = (process.env.SEEDS ?? "0..2").split("..").map(Number);
const coder = AbiCoder.defaultAbiCoder();

/** Writes the source and solc's output to a new folder, unless solc finds the program too large. */
function build(content, settings) {
  const outputSelection = {
    "*": { "*": ["abi", "metadata", "evm.bytecode", "evm.deployedBytecode"] },
  };
  const sources = { "Program.sol": { content } };
  const input = { language: "Solidity", sources, settings: { ...settings, outputSelection } };
  const output = solc.compile(JSON.stringify(input));
  const messages = JSON.parse(output).errors ?? [];
  if (messages.some((it) => /too deep|code size/i.test(it.message))) return undefined;
  assert.deepEqual(
    messages.filter((it) => it.severity === "error"),
    [],
  );
  const cwd = folder();
  writeFileSync(`${cwd}/Program.sol`, content);
  writeFileSync(`${cwd}/output.json`, output);
  return cwd;
}

/** By marked line: the values of its variables, each time that it was reached. */
function loggedValues(cwd, marks) {
  const args = ["run", "output.json", "--json", "--call", "start", ...callArguments];
  const { status, stdout, stderr } = run(pila, args, { cwd });
  assert.equal(status, 0, cwd + stdout + stderr);
  const logs = JSON.parse(stdout).logs.map((it) => coder.decode(["bytes"], it.data)[0]);
  const visits = new Map();
  while (logs.length > 0) {
    const line = Number(logs.shift());
    const read = ({ name, type }) => [name, type.show(coder.decode([type.abi], logs.shift())[0])];
    visits.set(line, [...(visits.get(line) ?? []), marks.get(line).map(read)]);
  }
  return visits;
}

/** By marked line: the variables that the debugger shows, each time that it stops there. */
async function shownValues(t, cwd, lines) {
  const launchArgs = { cwd, program: "output.json", call: "start", args: callArguments };
  const source = { path: `${cwd}/Program.sol` };
  const breakpoints = lines.map((line) => ({ line }));
  const client = await launch(t, launchArgs, (it) =>
    it.setBreakpointsRequest({ source, breakpoints }),
  );
  let settle;
  client.on("stopped", () => settle(true)).on("terminated", () => settle(false));
  const stops = new Map();
  for (let isStopped = true; isStopped; ) {
    const [{ id, line }] = await frames(client);
    const { scopes } = (await client.scopesRequest({ frameId: id })).body;
    const shown = new Map();
    for (const scope of scopes.filter((it) => /Arguments|Return values|Locals/.test(it.name))) {
      const { variables } = (await client.variablesRequest(scope)).body;
      for (const { name, value } of variables) shown.set(name, value);
    }
    stops.set(line, [...(stops.get(line) ?? []), shown]);
    const next = new Promise((resolve) => {
      settle = resolve;
    });
    await client.continueRequest({ threadId });
    isStopped = await next;
  }
  return stops;
}

const isMissing = (value) =>
  value === undefined || /^\((optimised out|not known here)\)/.test(value);
/** The adapter puts a row's type after its value. */
const isSame = (shown, value) => shown.startsWith(`${value} (`);

/** Checks what is shown, and adds to the counts of variables that are logged and shown. */
function compare(cwd, visits, stops, counts) {
  for (const [line, logged] of visits) {
    const shown = stops.get(line) ?? [];
    counts.logged += logged.flat().length;
    // Optimised code may reach a line in several pieces, and then a stop is matched with any visit.
    const isInStep = shown.length === logged.length;
    let known = 0;
    for (const [index, variables] of shown.entries()) {
      const isKnown = ([name]) => !isMissing(variables.get(name));
      const agrees = (visit) =>
        visit.filter(isKnown).every(([name, it]) => isSame(variables.get(name), it));
      const candidates = isInStep ? [logged[index]] : logged;
      const details = JSON.stringify({ shown: [...variables], candidates });
      assert.ok(candidates.some(agrees), `${cwd}/Program.sol:${line}: ${details}`);
      known += logged[0].filter(isKnown).length;
    }
    if (shown.length > 0) counts.shown += (known / shown.length) * logged.length;
  }
}

const optimizer = { enabled: true, runs: 200 };
for (const [name, settings] of Object.entries({
  unoptimised: {},
  optimised: { optimizer },
  "via IR": { viaIR: true },
  "optimised via IR": { viaIR: true, optimizer },
})) {
  test(`narrow constants, assigned arguments and merged functions do not mislead, ${name}`, () => {
    const cwd = build(readFileSync(path("contracts/Tricky.sol"), "utf8"), settings);
    const output = (command, ...call) =>
      run(pila, [command, "output.json", "--call", ...call], { cwd }).stdout;
    const state = rows(JSON.parse(output("debug", "bump", "1", "--json")), "State");
    const constants = Object.fromEntries(state.map((it) => [it.name, it.value]));
    assert.deepEqual([constants.SHIFTED, constants.WIDENED], ["NARROW << 4", "SHORT"]);
    for (const [call, wrong] of [
      [["bump", "100"], /^At .*count: 100/m],
      [["buy", "100", "7"], /^At .*fee: 100/m],
      [["sell", "100", "7"], /^At .*amount: 100/m],
    ]) {
      const stdout = output("run", ...call);
      assert.match(stdout, /^At .*not zero/m);
      assert.doesNotMatch(stdout, wrong);
    }
  });

  test(`variables have the values that the program logs, ${name}`, {
    timeout: Infinity,
  }, async (t) => {
    const counts = { logged: 0, shown: 0 };
    let skipped = 0;
    for (let seed = firstSeed; seed < endSeed; seed++) {
      const { logged, quiet, marks } = generate(seed);
      const builds = [logged, quiet].map((source) => build(source, settings));
      if (builds.includes(undefined)) {
        skipped++;
        continue;
      }
      const visits = loggedValues(builds[0], marks);
      for (const cwd of builds) {
        compare(cwd, visits, await shownValues(t, cwd, [...visits.keys()]), counts);
      }
    }
    const share = ((100 * counts.shown) / counts.logged).toFixed(1);
    t.diagnostic(`${share}% of ${counts.logged} values are shown`);
    t.diagnostic(
      `${skipped} programs are skipped, as their stack is too deep or their code too long`,
    );
    assert.ok(counts.shown > 0);
    if (name === "unoptimised") assert.equal(counts.shown, counts.logged);
  });
}
