// Turns keys and clicks into requests, and has each answer drawn.

import { draw, drawLength } from "./draw.js";
import { byId, field } from "./elements.js";

/** @import { Command, View } from "./draw.js" */

/** @type {Record<string, Command>} */
const KEYS = {
  ArrowRight: { do: "instruction", back: false },
  ArrowLeft: { do: "instruction", back: true },
  s: { do: "into", back: false },
  S: { do: "into", back: true },
  n: { do: "over", back: false },
  N: { do: "over", back: true },
  o: { do: "out", back: false },
  O: { do: "out", back: true },
  c: { do: "continue", back: false },
  C: { do: "continue", back: true },
  Home: { do: "go", step: 0 },
  End: { do: "go", step: Number.MAX_SAFE_INTEGER },
};

/** @type {Record<string, string>} */
const EXAMPLES = {
  evm: "PUSH1 3\nPUSH1 4\nADD\n",
  n3: "PUSH3\nPUSH4\nADD\n",
  legacy: "PUSH3\nPUSH4\nADD\n",
};

const editor = /** @type {HTMLDialogElement} */ (byId("editor"));

/** @type {Command[]} */
const waiting = [];
let isBusy = false;
let machine = "evm";
/** @type {{path: ?string, lines: string[]}} */
let source = { path: null, lines: [] };

/**
 * Requests go one at a time, in order. Of the places that a drag passes, only the last is wanted.
 * @param {Command} command
 * @returns {Promise<void>}
 */
async function send(command) {
  if (command.do === "go" && waiting.at(-1)?.do === "go") waiting.pop();
  waiting.push(command);
  if (isBusy) return;
  isBusy = true;
  for (let next = waiting.shift(); next; next = waiting.shift()) {
    document.body.ariaBusy = String(next.do !== "explore");
    const isComplete = await ask(next).catch(() => {
      byId("remark").textContent = "pila does not answer. Is it still running?";
      return true;
    });
    if (!isComplete && waiting.length === 0) waiting.push({ do: "explore" });
  }
  isBusy = false;
  document.body.ariaBusy = "false";
}

/**
 * @param {Command} command
 * @returns {Promise<boolean>} whether there is no more of the run to explore
 */
async function ask(command) {
  const body = JSON.stringify({ ...command, source: source.path });
  /** @type {View | {error: string}} */
  const view = await (await fetch("api", { method: "POST", body })).json();
  if ("error" in view) {
    byId(command.do === "assemble" ? "editor-error" : "remark").textContent = view.error;
    return false;
  }
  if (command.do === "assemble") {
    source = { path: null, lines: [] };
    editor.close();
  }
  if (view.source?.lines) source = { path: view.source.path, lines: view.source.lines };
  machine = view.vm;
  if (command.do === "explore") drawLength(view, send);
  else draw(view, source.lines, send);
  return view.isComplete;
}

/** @returns {void} */
function offerExample() {
  const text = field("editor-text");
  if (["", ...Object.values(EXAMPLES)].includes(text.value))
    text.value = EXAMPLES[field("editor-vm").value] ?? "";
}

/** @returns {void} */
function openEditor() {
  field("editor-vm").value = machine;
  byId("editor-error").textContent = "";
  offerExample();
  editor.showModal();
  field("editor-text").focus();
}

/** @returns {void} */
function assemble() {
  send({ do: "assemble", vm: field("editor-vm").value, text: field("editor-text").value });
}

document.addEventListener("keydown", (event) => {
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  if (editor.open && isChord && event.key === "Enter") assemble();
  const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "range";
  const command = KEYS[event.key];
  if (editor.open || isChord || isTyping || (!command && event.key !== "e")) return;
  event.preventDefault();
  if (command) send(command);
  else openEditor();
});

for (const button of document.querySelectorAll("button")) {
  const command = KEYS[button.dataset.key ?? ""];
  if (command)
    button.addEventListener("click", (event) =>
      send(event.shiftKey ? { ...command, back: true } : command),
    );
}
byId("timeline").addEventListener("input", () =>
  send({ do: "go", step: field("timeline").valueAsNumber }),
);
byId("step").addEventListener("change", () => {
  send({
    do: "go",
    step: Math.min(
      Math.max(0, Math.floor(field("step").valueAsNumber || 0)),
      Number.MAX_SAFE_INTEGER,
    ),
  });
});
byId("break").addEventListener("submit", (event) => {
  event.preventDefault();
  send({ do: "break", text: field("break-text").value });
  field("break-text").value = "";
  field("break-text").blur();
});
byId("assemble").addEventListener("submit", (event) => {
  event.preventDefault();
  assemble();
});
byId("editor-vm").addEventListener("change", offerExample);
byId("open-editor").addEventListener("click", openEditor);
byId("close-editor").addEventListener("click", () => editor.close());

send({ do: "show" });
