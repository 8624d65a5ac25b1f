import { fileURLToPath } from "node:url";
import ethers from "@nomicfoundation/hardhat-ethers";
import networkHelpers from "@nomicfoundation/hardhat-network-helpers";
import { configVariable } from "hardhat/config";

export default {
  plugins: [ethers, networkHelpers],
  // With a path to solc-js, Hardhat downloads no compiler.
  solidity: { version: "0.8.39", path: fileURLToPath(import.meta.resolve("solc/soljson.js")) },
  paths: {
    sources: ["contracts", "tests/hardhat"],
    artifacts: "build/hardhat/artifacts",
    cache: "build/hardhat/cache",
  },
  networks: { dev: { type: "http", url: configVariable("RPC_URL") } },
};
