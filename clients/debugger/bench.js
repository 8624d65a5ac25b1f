// Times the debugger on runs of 10 million steps, through its page's requests. Linux only.
//
//   node clients/debugger/bench.js target/release/pila

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

const STEPS = 10_000_000;
const JUMPS = 200;
const TARGETS = { "first screen, ms": 1000, "slowest jump, ms": 100, "memory, MiB": 300 };

/** @type {(rounds: number, body: string) => string[]} */
const onEvm = (rounds, body) => [
  "--gas=1e12",
  `PUSH ${rounds} again: JUMPDEST ${body} PUSH1 1 SWAP1 SUB DUP1 PUSH @again JUMPI`,
];

/** @type {(vm: string, start: string, rounds: number, body: string) => string[]} */
const onNeo = (vm, start, rounds, body) => [
  `--vm=${vm}`,
  "--gas=1000000",
  `${start} PUSH ${rounds} again: ${body} DEC DUP JMPIF @again`,
];

const KEEP_IN_ARRAY = "OVER OVER PUSH 1000 MOD PUSH2 PICK SETITEM";
const RUNS = {
  "EVM, counting": onEvm(1_430_000, ""),
  "EVM, filling 4 MiB of memory": onEvm(
    670_000,
    "DUP1 DUP1 PUSH1 5 SHL PUSH 0x3fffff AND MSTORE JUMPDEST",
  ),
  "EVM, 100,000 writes to 8,192 slots": onEvm(
    100_000,
    `DUP1 DUP1 PUSH 0x1fff AND SSTORE ${"JUMPDEST ".repeat(88)}`,
  ),
  "EVM, 835,000 writes to 65,536 slots": onEvm(835_000, "DUP1 DUP1 PUSH 0xffff AND SSTORE"),
  "EVM, 590,000 calls": onEvm(
    590_000,
    "PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 4 GAS CALL POP JUMPDEST",
  ),
  "N3, counting": onNeo("n3", "", 3_340_000, ""),
  "N3, writing an array": onNeo("n3", "PUSH 1000 NEWARRAY", 1_000_000, KEEP_IN_ARRAY),
  "Legacy, counting": onNeo("legacy", "", 3_340_000, ""),
  "Legacy, writing an array": onNeo("legacy", "PUSH 1000 NEWARRAY", 1_000_000, KEEP_IN_ARRAY),
};

/**
 * @param {string} pila
 * @param {string[]} args
 * @returns {Promise<Record<string, number>>}
 */
async function measure(pila, args) {
  const start = performance.now();
  const child = spawn(pila, ["debug", "--web", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const url = `${String(await once(child.stdout, "data")).match(/http\S+/)}api`;
    /** @type {(command: object) => Promise<any>} */
    const ask = async (command) =>
      (await fetch(url, { method: "POST", body: JSON.stringify(command) })).json();
    let view = await ask({ do: "show" });
    const firstScreen = performance.now() - start;
    while (!view.isComplete) view = await ask({ do: "explore" });
    const explored = performance.now() - start;
    if (view.steps < STEPS) throw new Error(`the run has only ${view.steps} steps`);

    let slowest = 0;
    for (let jump = 1; jump <= JUMPS; jump++) {
      // Multiples of the golden ratio fall evenly, in no order.
      const [step, before] = [
        Math.floor(((jump * 0.6180339887) % 1) * view.steps),
        performance.now(),
      ];
      if ((await ask({ do: "go", step })).snapshot.step !== step)
        throw new Error(`step ${step} was missed`);
      slowest = Math.max(slowest, performance.now() - before);
    }
    const peak = Number(
      readFileSync(`/proc/${child.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1],
    );
    return {
      "first screen, ms": firstScreen,
      "all steps known, ms": explored,
      "slowest jump, ms": slowest,
      "memory, MiB": peak / 1024,
    };
  } finally {
    child.kill();
  }
}

for (const [name, args] of Object.entries(RUNS)) {
  const figures = await measure(process.argv[2] ?? "pila", args);
  const misses = Object.entries(TARGETS).filter(
    ([figure, most]) => !(Number(figures[figure]) < most),
  );
  const shown = Object.entries(figures).map(([figure, value]) => `${figure} ${Math.round(value)}`);
  console.log(`${name}: ${shown.join("; ")}${misses.length > 0 ? "  MISSED" : ""}`);
  if (misses.length > 0) process.exitCode = 1;
}
