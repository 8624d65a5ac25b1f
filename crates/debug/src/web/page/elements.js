// Making elements. Text is only ever set as text, as much of it comes from contracts.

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
 * @param {() => void} act
 * @returns {HTMLElement}
 */
export function onClick(element, act) {
  element.classList.add("click");
  element.addEventListener("click", act);
  return element;
}

/**
 * Scrolls a list, and nothing around it, so that a row is in view.
 * @param {HTMLElement} list
 * @param {string} selector
 * @returns {void}
 */
export function reveal(list, selector) {
  const row = list.querySelector(selector);
  if (!(row instanceof HTMLElement)) return;
  const top = row.offsetTop - list.scrollTop;
  if (top < row.offsetHeight || top > list.clientHeight - 3 * row.offsetHeight) {
    list.scrollTop = row.offsetTop - list.clientHeight / 3;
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
