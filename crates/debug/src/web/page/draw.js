// Draws one step of the machine.

import {
  byId,
  classes,
  field,
  fill,
  listRow,
  make,
  margin,
  reveal,
  withCommand,
} from "./elements.js";
import { drawSource } from "./source.js";

/**
 * @typedef {{name: string, value: string, detail: string, isChanged: boolean, was: ?string, slot: ?string}} Row
 * @typedef {{name: string, rows: Row[]}} Scope
 * @typedef {{start: [number, number], end: [number, number]}} Location
 * @typedef {{name: string, program: number, pc: number, location: ?Location}} Frame
 * @typedef {{instruction: string, place: [number, number], sentence: string, popped: string[], pushed: number}} Action
 * @typedef {{step: number, otherGas: string, frames: Frame[], scopes: Scope[], last: ?Action, outcome: ?string, hasFailed: boolean}} Snapshot
 * @typedef {{depth: number, label: string, start: number, end: ?number, result: string, hasFailed: boolean}} Call
 * @typedef {{pc: number, text: string, hex: string, isOfLine: boolean, hasBreakpoint: boolean}} Instruction
 * @typedef {{id: string, name: string, location: Location, lines: ?string[], breakpoints: number[]}} Source
 * @typedef {object} View
 * @property {string} vm
 * @property {string} machine
 * @property {number} steps
 * @property {boolean} isComplete
 * @property {{unit: string, used: string, state: ?string, left: string, charged: ?string}} gas
 * @property {number} frame
 * @property {string[]} places
 * @property {Instruction[]} code
 * @property {boolean} hasSources
 * @property {?Source} source
 * @property {{call: Call, gas: string}[]} calls
 * @property {number} omittedCalls
 * @property {string[]} breakpoints
 * @property {string} remark
 * @property {boolean} isUnfinished
 * @property {?string} assembly
 * @property {Snapshot} snapshot
 * @typedef {{do: string} & Record<string, unknown>} Command
 */

/** The place that was drawn last. Panels are scrolled only when it changes. */
let lastPlace = "";

/**
 * @param {View} view
 * @returns {void}
 */
export function draw(view) {
  drawLength(view);
  drawStory(view);
  drawSource(view);
  drawCode(view);
  drawStack(view);
  const scopes = view.snapshot.scopes.filter((scope) => scope.name !== "Stack");
  fill(byId("scopes"), scopes.map(scopePanel));
  drawLists(view);
  const place = JSON.stringify([view.snapshot.step, view.frame, view.source?.id, view.assembly]);
  if (place !== lastPlace) revealCurrentRows();
  lastPlace = place;
}

/** @returns {void} */
function revealCurrentRows() {
  for (const id of ["source", "code"]) reveal(byId(id), ".now", 30);
  for (const id of ["calls", "frames"]) reveal(byId(id), ".now");
  for (const list of byId("scopes").querySelectorAll(".rows")) reveal(list, ".changed");
  reveal(byId("scopes"), "section:not(.memory):has(.changed)");
}

/**
 * @param {string} text
 * @param {boolean} canStop whether a long move is running
 * @returns {void}
 */
export function drawRemark(text, canStop = false) {
  byId("remark").textContent = text;
  byId("stop").hidden = !canStop;
}

/**
 * The parts that grow as a long run is explored.
 * @param {View} view
 * @returns {void}
 */
export function drawLength(view) {
  const { step } = view.snapshot;
  byId("steps").textContent = `of ${view.steps.toLocaleString("en")}${view.isComplete ? "" : "+"}`;
  field("timeline").max = String(view.steps);
  const running = view.calls.findLastIndex(
    ({ call }) => call.start <= step && step < (call.end ?? Infinity),
  );
  const rows = view.calls.map(({ call, gas }, index) => {
    const label = make(
      "span",
      "value",
      abridged(call.label),
      call.result !== "" && make("span", call.hasFailed ? "failed" : "note", ` → ${call.result}`),
    );
    const row = listRow(
      classes({ now: index === running }),
      { do: "go", step: call.start },
      label,
      make("span", "note end", call.end === null ? "" : gas),
    );
    row.style.paddingLeft = `${10 + 16 * Math.min(call.depth, 24)}px`;
    // At the end no call is running, and Tab must still reach the list.
    if (running < 0 && index === 0) row.tabIndex = 0;
    return row;
  });
  const rest =
    view.omittedCalls > 0 ? [make("div", "row note", `and ${view.omittedCalls} more`)] : [];
  fill(byId("calls"), [...rows, ...rest]);
}

/**
 * @param {View} view
 * @returns {void}
 */
function drawStory({ snapshot, gas, vm, machine, remark }) {
  document.body.dataset.vm = vm;
  byId("machine").textContent = machine;
  field("step").value = String(snapshot.step);
  if (!field("timeline").matches(":active")) field("timeline").value = String(snapshot.step);
  byId("gas").replaceChildren(
    `${gas.unit} used `,
    make("b", "", gas.used),
    ...(gas.state === null ? [] : [", state ", make("b", "", gas.state)]),
    ", left ",
    make("b", "", gas.left),
  );
  const { last } = snapshot;
  const sentence = last
    ? [
        make("b", "", last.instruction.split(" ")[0] ?? ""),
        last.sentence,
        make("small", "", gas.charged ?? ""),
      ]
    : ["Nothing has run yet. Press → to run the instruction at ▶."];
  byId("sentence").replaceChildren(...sentence);
  byId("outcome").textContent = snapshot.outcome === null ? "" : `Ended in ${snapshot.outcome}`;
  if (snapshot.otherGas)
    byId("outcome").append(make("small", "", `Gas used is the steps' sum${snapshot.otherGas}`));
  byId("outcome").className = classes({ failed: snapshot.hasFailed });
  drawRemark(remark);
}

/**
 * @param {View} view
 * @returns {void}
 */
function drawCode({ code, snapshot, frame }) {
  const rows = code.map(({ pc, text, hex, isOfLine, hasBreakpoint }) => {
    const isNow = pc === snapshot.frames[frame]?.pc;
    const row = listRow(
      classes({ now: isNow, near: isOfLine }),
      { do: "breakAtPc", pc },
      ...margin(hasBreakpoint, isNow, pc),
      make("span", hex ? "text" : "text note", text),
      make("span", "note end", hex),
    );
    row.title = hex ? text : "The end of the code counts as this instruction.";
    return row;
  });
  fill(byId("code"), rows);
}

/**
 * @param {string} value
 * @param {string} detail
 * @param {string} kind
 * @returns {HTMLElement}
 */
function stackItem(value, detail, kind) {
  const isLong = value.length > 18;
  const item = make(
    "div",
    `item ${kind} ${classes({ long: isLong })}`,
    make("span", "value", value),
    value.length + detail.length < 18 && make("span", "note", detail),
    make("span", "tag", kind),
  );
  item.title = detail;
  return item;
}

/**
 * @param {View} view
 * @returns {void}
 */
function drawStack({ snapshot, frame }) {
  const last = frame === 0 ? snapshot.last : null;
  const rows = snapshot.scopes.find((scope) => scope.name === "Stack")?.rows ?? [];
  const items = rows.map((row, index) =>
    stackItem(
      row.value,
      row.detail,
      !row.isChanged ? "" : index < (last?.pushed ?? 0) ? "pushed" : "moved",
    ),
  );
  byId("popped").replaceChildren(
    ...(last?.popped ?? []).map((value) => stackItem(value, "", "popped")),
  );
  byId("stack").replaceChildren(...(items.length > 0 ? items : [make("div", "row note", "empty")]));
}

/**
 * Addresses and hashes by their two ends. The whole text is the tooltip.
 * @param {string} text
 * @returns {HTMLElement}
 */
function abridged(text) {
  const element = make(
    "span",
    "",
    text.replace(/\b(0x\w{4}(?=\w{36})|[AN]\w{5}(?=\w{28}\b))\w+(\w{4})/g, "$1…$2"),
  );
  element.title = text;
  return element;
}

/**
 * A word of memory breaks only in its middle, and its leading zeros are faint.
 * @param {string} digits
 * @returns {HTMLElement[]}
 */
function halves(digits) {
  const zeros = digits.search(/[^0]|$/);
  return [0, 32].map((start) => {
    const split = Math.min(Math.max(zeros, start), start + 32);
    return make(
      "span",
      "half",
      make("span", "zeros", digits.slice(start, split)),
      digits.slice(split, start + 32),
    );
  });
}

/**
 * @param {Scope} scope
 * @returns {HTMLElement}
 */
function scopePanel({ name, rows }) {
  const isMemory = name === "Memory";
  const lines = rows.map(({ name, value, detail, isChanged, was, slot }) => {
    const note = make(
      "span",
      was === null ? "note" : "note was",
      was === null ? ` ${detail}` : ` was ${was}`,
    );
    const wrote =
      was !== null &&
      slot !== null &&
      withCommand(make("button", "end", "who wrote"), { do: "wrote", slot });
    return make(
      "div",
      classes({ row: true, changed: isChanged }),
      make("span", "name", abridged(name)),
      make("span", "value", ...(isMemory ? halves(value) : [value]), note),
      wrote,
    );
  });
  const panel = make(
    "section",
    classes({ empty: rows.length === 0, memory: isMemory, variables: !isMemory }),
    make("h2", "", `${name} `, rows.length === 0 && make("small", "", "empty")),
    make("div", "rows", ...lines),
  );
  panel.dataset.scope = name;
  return panel;
}

/**
 * @param {View} view
 * @returns {void}
 */
function drawLists({ snapshot, frame, places, breakpoints }) {
  const frames = snapshot.frames.map(({ name }, index) =>
    listRow(
      classes({ now: index === frame }),
      { do: "frame", index },
      make("span", "value", name),
      make("span", "note end", places[index] ?? ""),
    ),
  );
  fill(byId("frames"), frames);
  const points = breakpoints.map((text, index) =>
    make(
      "div",
      "row",
      make("span", "margin", "●"),
      text,
      withCommand(make("button", "end", "remove"), { do: "clear", index }),
    ),
  );
  fill(byId("breakpoints"), points);
}
