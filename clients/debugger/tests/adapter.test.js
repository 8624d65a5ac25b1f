import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { frames, launch, move, threadId } from "./adapter.js";
import { additions, example, folder, lineOf, path, receiver, tokens } from "./support.js";

async function variables(client, name) {
  const { scopes } = (await client.scopesRequest({ frameId: (await frames(client))[0].id })).body;
  return (await client.variablesRequest(scopes.find((it) => it.name === name))).body.variables;
}

const numbers = async (client, name) =>
  (await variables(client, name)).map((it) => Number.parseInt(it.value, 10));

for (const [vm, program] of Object.entries(additions)) {
  test(`3 + 4 is stepped to 7 and back on ${vm}`, async (t) => {
    const client = await launch(t, { program, vm, stopOnEntry: true });
    const moves = [
      ["stepIn", [3]],
      ["next", [4, 3]],
      ["next", [7]],
      ["stepBack", [4, 3]],
      ["reverseContinue", []],
    ];
    for (const [command, stack] of moves) {
      await move(client, command, { granularity: "instruction" });
      assert.deepEqual(await numbers(client, "Stack"), stack);
    }
    const [{ instructionPointerReference: memoryReference, source, line }] = await frames(client);
    const { body } = await client.disassembleRequest({
      memoryReference,
      instructionOffset: 2,
      instructionCount: 1,
    });
    assert.equal(body.instructions[0].instruction, "ADD");
    assert.equal(line, 1);
    assert.match((await client.sourceRequest({ source })).body.content, /^PUSH.*\nPUSH.*\nADD/);
    await Promise.all([client.waitForEvent("terminated"), client.continueRequest({ threadId })]);
  });
}

for (const [language, { text, ...token }] of Object.entries(tokens)) {
  test(`a ${language} token stops at a line, with its balances`, async (t) => {
    const [source, line] = [{ path: token.program }, lineOf(token.program, text)];
    const client = await launch(t, { ...token, call: "transfer" }, async (client) => {
      const { body } = await client.setBreakpointsRequest({ source, breakpoints: [{ line }] });
      assert.deepEqual([body.breakpoints[0].verified, body.breakpoints[0].line], [true, line]);
    });
    const [top] = await frames(client);
    assert.deepEqual([top.source.path, top.line], [source.path, line]);
    const balances = async () =>
      (await variables(client, language === "C#" ? "Storage" : "State"))
        .filter((it) => /balanceOf/.test(it.name) || language === "C#")
        .map((it) => Number.parseInt(it.value, 10))
        .filter(Boolean)
        .sort();
    assert.deepEqual(await balances(), [975]);
    await move(client, "next");
    assert.deepEqual(await balances(), [25, 975]);
    await move(client, "stepBack");
    assert.deepEqual([(await frames(client))[0].line, await balances()], [line, [975]]);
  });
}

test("Java's arguments and locals have their names", async (t) => {
  const program = example("Loop.java");
  const client = await launch(t, { program, call: "sumOfSquares", args: [4] }, (client) =>
    client.setBreakpointsRequest({
      source: { path: program },
      breakpoints: [{ line: lineOf(program, "return") }],
    }),
  );
  const value = async (expression) => (await client.evaluateRequest({ expression })).body.result;
  assert.deepEqual([await value("count"), await value("sum")], ["4", "14"]);
});

for (const [file, vm] of [
  ["Loops.cs", "n3"],
  ["Loops.cs", "legacy"],
  ["Loops.java", "n3"],
]) {
  test(`${file} on ${vm} shows only the locals in scope`, async (t) => {
    const program = path(`contracts/${file}`);
    const breakpoints = ["2 * i", "return"].map((text) => ({ line: lineOf(program, text) }));
    const call = vm === "n3" ? { call: file.endsWith(".cs") ? "main" : "twice" } : {};
    const client = await launch(t, { program, vm, ...call, args: [1] }, (client) =>
      client.setBreakpointsRequest({ source: { path: program }, breakpoints }),
    );
    const locals = async () => (await variables(client, "Locals")).map((it) => it.name);
    assert.deepEqual(await locals(), ["sum", "i"]);
    assert.equal((await numbers(client, "Locals"))[1], 10);
    await move(client, "continue");
    assert.deepEqual(await locals(), ["sum"]);
  });
}

test("a Vyper module has its lines, and immutables have their values", async (t) => {
  const [program, module] = ["Tally", "counter"].map((it) => path(`contracts/modules/${it}.vy`));
  const line = lineOf(module, "self.count +=");
  const client = await launch(t, { program, constructorArgs: [3], call: "add" }, (client) =>
    client.setBreakpointsRequest({ source: { path: module }, breakpoints: [{ line }] }),
  );
  assert.deepEqual(
    (await frames(client)).map((it) => [it.source.path, it.line]),
    [
      [module, line],
      [program, lineOf(program, "return")],
    ],
  );
  assert.deepEqual(
    (await variables(client, "State")).map((it) => `${it.name} = ${it.value}`),
    [
      "counter.count = 0 (uint256)",
      "counter.STEP = 3 (uint256 immutable)",
      'NAME = "tally" (String[40] immutable)',
      "MARKS[0] = -1 (int8 immutable)",
      "MARKS[1] = 2 (int8 immutable)",
    ],
  );
});

test("an editor that writes paths as URIs has its breakpoints bound", async (t) => {
  const { text, program, ...token } = tokens.Solidity;
  const copy = `${folder()}/Caf\u00e9 #1.sol`;
  copyFileSync(program, copy);
  const source = { path: pathToFileURL(copy).href };
  const line = lineOf(copy, text);
  const client = await launch(
    t,
    { ...token, program: source.path, call: "transfer" },
    (client) => client.setBreakpointsRequest({ source, breakpoints: [{ line }] }),
    "uri",
  );
  const [top] = await frames(client);
  assert.deepEqual([top.source.path, top.line], [source.path, line]);
});

test("a revert stops where it starts, under its callers", async (t) => {
  const program = path("contracts/Shop.sol");
  const client = await launch(t, { program, call: "sell", args: [0] }, (client) =>
    client.setExceptionBreakpointsRequest({ filters: ["revert"] }),
  );
  const lines = ["require", "till.ring", "return charge"].map((text) => lineOf(program, text));
  assert.deepEqual(
    (await frames(client)).map((it) => it.line),
    lines,
  );
});

test("the console goes to the step that wrote a variable", async (t) => {
  const { text: _, ...token } = tokens.Solidity;
  const client = await launch(t, { ...token, call: "transfer" }, (client) =>
    client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "event" }] }),
  );
  await move(client, "evaluate", { context: "repl", expression: `wrote balanceOf[${receiver}]` });
  assert.equal((await frames(client))[0].line, lineOf(token.program, tokens.Solidity.text));
});

test("a packed variable leads to its own write, and not to its neighbour's", async (t) => {
  const program = path("contracts/Vault.sol");
  const client = await launch(t, { program, call: "fill", stopOnEntry: true });
  await move(client, "evaluate", { context: "repl", expression: "goto 100000" });
  await move(client, "evaluate", { context: "repl", expression: "wrote first" });
  assert.equal((await frames(client))[0].line, lineOf(program, "first = 1"));
});

for (const vm of ["n3", "legacy"]) {
  test(`C# on ${vm} stops only at lines that run`, async (t) => {
    const [program, call, args, expected] =
      vm === "n3"
        ? [path("contracts/Paths.cs"), "walk", [0], [7, 10, 15, 16, 19, 20, 21, 23]]
        : [example("legacy/Nep5.cs"), "mint", ["0x01"], [20, 21, 28, 57, 62, 32]];
    const client = await launch(t, { program, vm, call, args, stopOnEntry: true });
    const lines = [];
    for (
      await move(client, "stepIn");
      (await frames(client))[0].source.path;
      await move(client, "stepIn")
    ) {
      lines.push((await frames(client))[0].line);
    }
    assert.deepEqual(lines, expected);
  });
}

for (const file of ["Vault.sol", "Paths.cs"]) {
  test(`a continue in ${file} stops on the one pass that takes it`, async (t) => {
    const program = path(`contracts/${file}`);
    const line = lineOf(program, "continue;");
    const client = await launch(t, { program, call: "skip" }, (client) =>
      client.setBreakpointsRequest({ source: { path: program }, breakpoints: [{ line }] }),
    );
    assert.equal((await frames(client))[0].line, line);
    await Promise.all([client.waitForEvent("terminated"), client.continueRequest({ threadId })]);
  });
}

test("an endless run is paused", async (t) => {
  const client = await launch(t, {
    program: example("evm/forever.asm"),
    gas: "1e15",
    stopOnEntry: true,
  });
  await client.continueRequest({ threadId });
  assert.equal(await move(client, "pause"), "pause");
});

test("a launch that cannot work says why", async (t) => {
  await assert.rejects(launch(t, { program: "PUSH1 3 ADDD" }), /ADDD/);
  await assert.rejects(launch(t, {}), /give `program`/);
});
