// Draws the source. A file may have thousands of lines, so a step redraws only those that it changes.

import { byId, classes, listRow, make, margin, morph } from "./elements.js";
import { tokenize } from "./syntax.js";

/** @import { Source, View } from "./draw.js" */
/** @import { Token } from "./syntax.js" */

/**
 * The text on show, and the numbers of its lines that have the pointer or a breakpoint.
 * @type {{id: ?string, tokens: Token[][], marked: number[]}}
 */
let shown = { id: null, tokens: [], marked: [] };

/** @returns {?string} the id of the text that need not be sent again */
export const knownSource = () => shown.id;

/**
 * @param {View} view
 * @returns {void}
 */
export function drawSource({ hasSources, source }) {
  const list = byId("source");
  byId("source-column").hidden = !hasSources;
  byId("source-name").textContent = source?.name ?? "Source";
  if (!source) {
    shown = { id: null, tokens: [], marked: [] };
    list.replaceChildren(
      make("p", "advice", "This code has no source line. Press s for the next that has."),
    );
    return;
  }
  const marked = [source.location.start[0], ...source.breakpoints];
  if (source.lines) {
    shown = { id: source.id, tokens: tokenize(source.name, source.lines), marked };
    list.replaceChildren();
    for (const index of shown.tokens.keys()) list.append(line(source, index + 1));
    return;
  }
  for (const number of [...shown.marked, ...marked]) {
    const row = list.children[number - 1];
    if (row) morph(row, line(source, number));
  }
  shown.marked = marked;
}

/**
 * @param {Source} source
 * @param {number} number
 * @returns {HTMLElement}
 */
function line({ location: { start, end }, breakpoints }, number) {
  const tokens = shown.tokens[number - 1] ?? [];
  const isNow = start[0] === number;
  const from = start[1] - 1;
  const to = end[0] === number ? Math.max(from, end[1] - 1) : Infinity;
  const text = isNow
    ? [
        ...coloured(tokens, 0, from),
        make("mark", "", ...coloured(tokens, from, to)),
        ...coloured(tokens, to, Infinity),
      ]
    : coloured(tokens, 0, Infinity);
  const code = make("span", "text", ...text);
  // The rest of a wrapped line hangs below its start.
  const blanks = tokens[0]?.text.replaceAll("\t", "    ").search(/\S|$/) ?? 0;
  const indent = Math.min(blanks, 12) + 2;
  code.style.paddingLeft = `${indent}ch`;
  code.style.textIndent = `-${indent}ch`;
  return listRow(
    classes({ now: isNow }),
    { do: "breakAtLine", line: number },
    ...margin(breakpoints.includes(number), isNow, number),
    code,
  );
}

/**
 * @param {Token[]} tokens of a line
 * @param {number} from the first character, counted from 0
 * @param {number} to the character after the last
 * @returns {(HTMLElement | string)[]}
 */
function coloured(tokens, from, to) {
  let at = 0;
  return tokens.flatMap(({ kind, text }) => {
    const letters = [...text];
    const part = letters.slice(Math.max(0, from - at), Math.max(0, to - at)).join("");
    at += letters.length;
    if (part === "") return [];
    return [kind === "" ? part : make("span", kind, part)];
  });
}
