#!/usr/bin/env node
// Presents solc-js as the native compiler, so that forge downloads none.
const { readFileSync } = require("node:fs");

if (process.argv.includes("--version")) {
  // Every cast and forge command asks, and loading the compiler would take a second.
  console.log(`Version: ${require("solc/package.json").version}`);
} else {
  process.stdout.write(require("solc").compile(readFileSync(0, "utf8")));
}
