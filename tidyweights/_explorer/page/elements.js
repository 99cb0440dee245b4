// DOM helpers. The caller's text only ever becomes text nodes, never markup.

/**
 * @typedef {Record<string, string | number | boolean | null | ((event: any) => void)>} Attributes
 * A function is a listener for the event of that name, and null is omitted.
 * @typedef {Node | string} Child
 */

/** @param {string} id @returns {any} */
const getElement = (id) => document.getElementById(id);

/** @template {Element} T @param {T} element @param {Attributes} attributes */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null) element.setAttribute(name, String(value));
  }
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
function createHtml(tag, attributes = {}, ...children) {
  const element = setAttributes(document.createElement(tag), attributes);
  element.append(...children.flat());
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
function createSvg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children.flat());
  return setAttributes(element, attributes);
}

/** Wrap `text`, so that a right-to-left script cannot reorder its neighbors. @param {string} text */
const isolateText = (text) => createHtml("bdi", {}, text);

/** @param {string} text @param {() => void} click */
const createLink = (text, click) =>
  createHtml("button", { type: "button", class: "link", click }, isolateText(text));

/** @param {Child[]} children @param {string} separator */
const joinChildren = (children, separator) =>
  children.flatMap((child, i) => (i ? [separator, child] : [child]));

/**
 * Return the item that an arrow, Home or End key selects, or undefined for other keys.
 * @template T @param {KeyboardEvent} event @param {T[]} items @param {number} index
 */
function getKeyTarget(event, items, index) {
  const targets = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: items.length - 1 };
  const target = targets[/** @type {keyof typeof targets} */ (event.key)];
  if (target === undefined) return undefined;
  event.preventDefault();
  return items[Math.max(0, Math.min(target, items.length - 1))];
}
