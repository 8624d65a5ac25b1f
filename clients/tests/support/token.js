import { readFileSync } from "node:fs";

const path = new URL("../../build/forge/out/Token.sol/Token.json", import.meta.url);
const artifact = JSON.parse(readFileSync(path, "utf8"));

export const abi = artifact.abi;
export const bytecode = artifact.bytecode.object;
