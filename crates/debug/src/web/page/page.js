// Turns keys and clicks into commands.

import { byId, field } from "./elements.js";
import { isBusy, send, stop } from "./requests.js";

/** @import { Command } from "./draw.js" */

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

/**
 * A loop on each machine, to show how labels are written.
 * @type {Record<string, string>}
 */
const LOOPS = {
  evm: "again: JUMPDEST  PUSH @again  JUMP",
  n3: "again: NOP  JMP @again",
  legacy: "again: NOP  JMP @again",
};

const editor = /** @type {HTMLDialogElement} */ (byId("editor"));

/** @returns {void} */
function offerExample() {
  const text = field("editor-text");
  const vm = field("editor-vm").value;
  if (["", ...Object.values(EXAMPLES)].includes(text.value)) text.value = EXAMPLES[vm] ?? "";
  byId("editor-loop").textContent = LOOPS[vm] ?? "";
}

/** @returns {void} */
function openEditor() {
  byId("editor-error").textContent = "";
  offerExample();
  editor.showModal();
  field("editor-text").focus();
}

/** @returns {void} */
function assemble() {
  send({ do: "assemble", vm: field("editor-vm").value, text: field("editor-text").value });
}

/**
 * Within a list, the arrows choose a row, and Enter or Space clicks it.
 * @param {HTMLElement} row
 * @param {string} key
 * @returns {boolean} whether the key was one of those
 */
function pressInList(row, key) {
  if (key === "Enter" || key === " ") row.click();
  else if (key === "ArrowUp" || key === "ArrowDown") {
    const next = key === "ArrowUp" ? row.previousElementSibling : row.nextElementSibling;
    if (next instanceof HTMLElement) next.focus();
  } else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  if (editor.open && isChord && key === "Enter") assemble();
  if (editor.open || isChord || !(target instanceof HTMLElement)) return;
  const isTyping = target instanceof HTMLInputElement && target.type !== "range";
  if (key === "Escape") {
    stop();
    if (isTyping) target.blur();
  }
  if (isTyping) return;
  const command = KEYS[key];
  if (command) {
    // A held key repeats faster than slow steps end, and must not pile up.
    if (!(event.repeat && isBusy())) send(command);
  } else if (key === "e") openEditor();
  else if (!(target.matches(".row") && pressInList(target, key))) return;
  event.preventDefault();
});

document.addEventListener("click", ({ target, shiftKey }) => {
  const element = target instanceof Element && target.closest("[data-key], [data-command]");
  if (!(element instanceof HTMLElement)) return;
  const { key, command } = element.dataset;
  const move = KEYS[key ?? ""];
  if (move) send(shiftKey ? { ...move, back: true } : move);
  else if (command) send(JSON.parse(command));
});

byId("timeline").addEventListener("input", () =>
  send({ do: "go", step: field("timeline").valueAsNumber }),
);
byId("go").addEventListener("submit", (event) => {
  event.preventDefault();
  const step = Number(field("step").value.replace(/[,_\s]/g, ""));
  send({ do: "go", step: Math.min(step, Number.MAX_SAFE_INTEGER) });
  field("step").blur();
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
byId("stop").addEventListener("click", stop);
byId("editor-vm").addEventListener("change", offerExample);
byId("open-editor").addEventListener("click", openEditor);
byId("close-editor").addEventListener("click", () => editor.close());

send({ do: "show" });
