// A client of `pila dap`, which behaves as an editor does.

import assert from "node:assert/strict";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import { pila } from "./support.js";

export const threadId = 1;

/** Launches as an editor does, and waits for the first stop. */
export async function launch(t, launchArgs, configure = () => {}, pathFormat = "path") {
  const client = new DebugClient(pila, "dap", "pila");
  client.defaultTimeout = 60_000;
  await client.start();
  t.after(() => client.stop());
  const [{ body }] = await Promise.all([
    client.initializeRequest({ adapterID: "pila", pathFormat }),
    client.waitForEvent("initialized"),
  ]);
  assert.ok(
    body.supportsStepBack && body.supportsSteppingGranularity && body.supportsDisassembleRequest,
  );
  await client.launchRequest(launchArgs);
  await configure(client);
  await move(client, "configurationDone");
  return client;
}

/** Gives the reason for the stop that follows. */
export async function move(client, command, args = {}) {
  const [{ body }] = await Promise.all([
    client.waitForEvent("stopped"),
    client.send(command, { threadId, ...args }),
  ]);
  return body.reason;
}

export const frames = async (client) =>
  (await client.stackTraceRequest({ threadId })).body.stackFrames;
