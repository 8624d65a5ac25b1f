// Sends commands to pila one at a time, in order, and has each answer drawn.

import { draw, drawLength, drawRemark } from "./draw.js";
import { byId, field } from "./elements.js";
import { knownSource } from "./source.js";

/** @import { Command, View } from "./draw.js" */

const MOVES = ["go", "instruction", "into", "over", "out", "continue", "wrote", "assemble"];

/** @type {Command[]} */
let waiting = [];
/** @type {?Command} */
let running = null;
/** Whether the running command, if it is a long move, should end with its present slice. */
let isCancelled = false;

/** @param {Command} command */
const isMove = (command) => MOVES.includes(command.do);

/** @returns {boolean} whether a command of the user's is still to be answered */
export const isBusy = () => [running, ...waiting].some((it) => it && it.do !== "explore");

/**
 * Stops a long move, and drops the moves behind it.
 * @returns {void}
 */
export function stop() {
  waiting = waiting.filter((command) => !isMove(command));
  isCancelled = true;
}

/**
 * @param {Command} command
 * @returns {Promise<void>}
 */
export async function send(command) {
  // These lead to the same step wherever they start, so earlier moves are of no use.
  if (command.do === "go" || command.do === "assemble") stop();
  waiting.push(command);
  document.body.ariaBusy = "true";
  if (running) return;
  for (running = waiting.shift() ?? null; running; running = waiting.shift() ?? null) {
    isCancelled = false;
    document.body.ariaBusy = String(isBusy());
    const isComplete = await ask(running).catch(() => {
      drawRemark("pila does not answer. Is it still running?");
      return true;
    });
    if (!isComplete && waiting.length === 0) waiting.push({ do: "explore" });
  }
  document.body.ariaBusy = "false";
}

/**
 * @param {Command} command
 * @returns {Promise<boolean>} whether there is no more of the run to explore
 */
async function ask(command) {
  const body = JSON.stringify({ ...command, source: knownSource() });
  /** @type {View | {error: string}} */
  const view = await (await fetch("api", { method: "POST", body })).json();
  if ("error" in view) {
    if (command.do === "assemble") byId("editor-error").textContent = view.error;
    else drawRemark(view.error);
    return false;
  }
  if (command.do === "explore") {
    drawLength(view);
    return view.isComplete;
  }
  if (command.do === "assemble") /** @type {HTMLDialogElement} */ (byId("editor")).close();
  if (command.do === "show") {
    field("editor-vm").value = view.vm;
    field("editor-text").value = view.assembly ?? "";
  }
  draw(view);
  if (view.isUnfinished && !isCancelled) {
    // Commands that do not move, such as a new breakpoint, get their turn between two slices.
    const next = waiting.findIndex(isMove);
    waiting.splice(next < 0 ? waiting.length : next, 0, command);
    drawRemark(`Running, at step ${view.snapshot.step.toLocaleString("en")}…`, true);
  }
  return view.isComplete;
}
