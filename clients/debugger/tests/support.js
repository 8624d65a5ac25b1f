import assert from "node:assert/strict";
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const pila = process.env.PILA;

export const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));
export const example = (name) => path(`../../examples/${name}`);

/** The number of the first line that has this text. */
export const lineOf = (file, text) =>
  readFileSync(file, "utf8")
    .split("\n")
    .findIndex((line) => line.includes(text)) + 1;

export const additions = {
  evm: "PUSH1 3 PUSH1 4 ADD",
  n3: "PUSH3 PUSH4 ADD",
  legacy: "PUSH3 PUSH4 ADD",
};

export const sender = "0x1000000000000000000000000000000000000001";
export const receiver = "0x00000000000000000000000000000000000000B0";
export const neoReceiver = "NKuyBkoGdZZSLyPbJEetheRhMjeznFZszf";

/** Transfers of 25 out of 1,000, each with the line at which only the sender has paid. */
export const tokens = {
  Solidity: {
    program: example("Token.sol"),
    constructorArgs: ["1000"],
    args: [receiver, "25"],
    text: "balanceOf[to] += value",
  },
  Vyper: {
    program: path("contracts/Coin.vy"),
    constructorArgs: ["1000"],
    args: [receiver, "25"],
    text: "self.balanceOf[to] += amount",
  },
  "C#": {
    program: path("contracts/Coin.cs"),
    constructorArgs: [],
    args: ["committee", neoReceiver, "25"],
    text: "Balances.Put(to",
  },
};

/** The command line that stops such a transfer at its line. */
export function stoppedTransfer({ program, constructorArgs, args, text }) {
  const deployment = constructorArgs.flatMap((it) => ["--constructor-args", it]);
  const place = `${program}:${lineOf(program, text)}`;
  return [program, ...deployment, "--call", "transfer", ...args, "--break", place];
}

/** Runs a program to its end. */
export function run(program, args, options = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: "utf8",
    maxBuffer: 1 << 28,
    ...options,
  });
  if (error) throw error;
  return { status, stdout, stderr };
}

/** Runs a program that must succeed, and gives what it printed. */
export function succeed(program, args, cwd, input) {
  const { status, stdout, stderr } = run(program, args, { cwd, input });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

/** As `run` for pila, while this process goes on serving. */
export const runAside = (args, cwd) =>
  new Promise((resolve) => {
    execFile(pila, args, { cwd, maxBuffer: 1 << 28 }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });

export function folder() {
  mkdirSync(path("build"), { recursive: true });
  return mkdtempSync(path("build/project-"));
}

/** The rows of one scope in what `pila debug --json` prints. */
export const rows = (snapshot, name) => snapshot.scopes.find((it) => it.name === name).rows;

/** Serves JSON-RPC until the test ends. `answer` gives a result, or undefined for an unknown method. */
export async function serveRpc(t, answer) {
  const reply = async ({ id, method, params }) => {
    const result = await answer(method, params);
    const error = { code: -32601, message: "no such method" };
    return { jsonrpc: "2.0", id, ...(result === undefined ? { error } : { result }) };
  };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const replies = Array.isArray(body) ? Promise.all(body.map(reply)) : reply(body);
    response.setHeader("content-type", "application/json").end(JSON.stringify(await replies));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Starts pila, or another program, until the test ends, and gives the address in the first line that has `words`. */
export async function serve(t, args, words, { program = pila, ...options } = {}) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  t.after(() => child.kill());
  for await (const line of createInterface({ input: child.stdout })) {
    if (line.includes(words)) {
      child.stdout.resume();
      return `http://${line.match(/127\.0\.0\.1:\d+/)}/`;
    }
  }
  throw new Error(`${program} ${args[0]} ended`);
}
