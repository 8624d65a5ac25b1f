import { setTimeout as sleep } from "node:timers/promises";

/**
 * Polls until `probe` gives something truthy, and returns that.
 *
 * The tests wait for receipts this way. A node may answer a send before it has mined, and a client
 * that then waits for the next block can miss the only one there will be.
 */
export async function until(what, probe) {
  const deadline = Date.now() + 10_000;
  while (Date.now() < deadline) {
    const result = await probe();
    if (result) return result;
    await sleep(10);
  }
  throw new Error(`Timed out waiting for ${what}`);
}
