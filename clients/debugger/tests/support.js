import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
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
    ...options,
  });
  if (error) throw error;
  return { status, stdout, stderr };
}

/** Starts pila until the test ends, and gives the address in the first line that has `words`. */
export async function serve(t, args, words, options = {}) {
  const child = spawn(pila, args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  t.after(() => child.kill());
  for await (const line of createInterface({ input: child.stdout })) {
    if (line.includes(words)) {
      child.stdout.resume();
      return `http://${line.match(/127\.0\.0\.1:\d+/)}/`;
    }
  }
  throw new Error(`pila ${args[0]} ended`);
}
