// What the tests assume of the node.

export const httpUrl = process.env.RPC_URL;
export const wsUrl = httpUrl.replace(/^http/, "ws");
export const mnemonic = "test test test test test test test test test test test junk";
