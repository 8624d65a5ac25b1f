// Making elements. Text is only ever set as text, as much of it comes from contracts.

/** @import { Command } from "./draw.js" */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} id of an input, a select or a textarea
 * @returns {HTMLInputElement}
 */
export function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} tag
 * @param {string} classes
 * @param {(Node | string | false)[]} children of which `false` is left out
 * @returns {HTMLElement}
 */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children.filter((child) => child !== false));
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Command} command that a click on it sends
 * @returns {HTMLElement}
 */
export function withCommand(element, command) {
  element.dataset.command = JSON.stringify(command);
  return element;
}

/**
 * A row that can be clicked. Tab stops only at a list's current row, and the arrows lead to the others.
 * @param {string} classes
 * @param {Command} command
 * @param {(Node | string | false)[]} children
 * @returns {HTMLElement}
 */
export function listRow(classes, command, ...children) {
  const row = make("div", `row ${classes}`, ...children);
  row.role = "button";
  row.tabIndex = row.classList.contains("now") ? 0 : -1;
  return withCommand(row, command);
}

/**
 * @param {boolean} hasBreakpoint
 * @param {boolean} isNow
 * @param {number} number of the line, or the pc
 * @returns {HTMLElement[]}
 */
export function margin(hasBreakpoint, isNow, number) {
  return [
    make("span", "margin", hasBreakpoint ? "●" : " ", isNow && make("span", "pointer", "▶")),
    make("span", "number", String(number)),
  ];
}

/**
 * Makes an element equal to a new one. It stays in the page, and so keeps its focus, its scroll position,
 * and a click that has begun on it.
 * @param {Element} old
 * @param {HTMLElement} fresh
 * @returns {void}
 */
export function morph(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    // The page's security policy forbids setting a style as an attribute.
    if (name === "style" && old instanceof HTMLElement) old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  fill(old, [...fresh.childNodes]);
}

/**
 * Gives an element these children, by morphing those that it has.
 * @param {Element} parent
 * @param {Node[]} children
 * @returns {void}
 */
export function fill(parent, children) {
  const olds = [...parent.childNodes];
  for (const [index, fresh] of children.entries()) {
    const old = olds[index];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) continue;
    else if (
      old instanceof Element &&
      fresh instanceof HTMLElement &&
      old.tagName === fresh.tagName
    )
      morph(old, fresh);
    else old.replaceWith(fresh);
  }
  for (const old of olds.slice(children.length)) old.remove();
}

/**
 * Scrolls a list, and nothing around it, so that a row is in view.
 * @param {Element} list
 * @param {string} selector
 * @param {number} context how many pixels should be in view on each side of the row
 * @returns {void}
 */
export function reveal(list, selector, context = 0) {
  const row = list.querySelector(selector)?.getBoundingClientRect();
  const { top, bottom, height } = list.getBoundingClientRect();
  if (row && (row.top < top + context - 1 || row.bottom > bottom - context + 1)) {
    list.scrollTop += row.top - top - Math.max(0, height - row.height) / 3;
  }
}

/**
 * @param {Record<string, boolean>} conditions by class
 * @returns {string} the classes whose conditions hold
 */
export function classes(conditions) {
  return Object.keys(conditions)
    .filter((name) => conditions[name])
    .join(" ");
}
