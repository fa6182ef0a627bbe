// A screen is described anew each time, and the page is changed only where it differs. So a refresh
// costs nobody a click, their focus or their place. Texts enter as text, never as markup.

/**
 * @typedef {string | number | boolean | null | undefined | ((event: any) => unknown)} Attribute
 * @typedef {Record<string, Attribute>} Attributes
 *   A function listens for the event of that name. `key` tells an element from its siblings.
 * @typedef {{tag: string, attributes: Attributes, children: Child[]}} Part
 * @typedef {Part | string | number | false | null | undefined} Child
 */

const SVG = "http://www.w3.org/2000/svg";
/** As attributes, these would only set a control's default. */
const PROPERTIES = ["value", "checked"];

/** @type {WeakMap<Node, {identity: string, attributes: Attributes}>} */
const drawn = new WeakMap();

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {Part}
 */
export function h(tag, attributes, ...children) {
  return { tag, attributes, children };
}

/**
 * Without a key it is its place, which a child that is left out keeps too.
 * @param {Part | string | number} child
 * @param {number} place
 */
function identityOf(child, place) {
  if (typeof child !== "object") return `text at ${place}`;
  const { key } = child.attributes;
  return key === undefined ? `${child.tag} at ${place}` : `${child.tag} named ${key}`;
}

/**
 * @param {Element} parent
 * @param {Part | string | number} child
 */
function create(parent, child) {
  if (typeof child !== "object") return document.createTextNode("");
  return child.tag === "svg" || parent instanceof SVGElement
    ? document.createElementNS(SVG, child.tag)
    : document.createElement(child.tag);
}

/**
 * @param {Element} element
 * @param {Attributes} before
 * @param {Attributes} after
 */
function setAttributes(element, before, after) {
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const value = after[name];
    if (name === "key" || value === before[name]) continue;
    if (typeof value === "function" || typeof before[name] === "function") {
      Reflect.set(element, `on${name}`, value || null);
    } else if (PROPERTIES.includes(name)) {
      // A half-typed date reads as empty, and would be wiped by being told so.
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
    } else if (value === false || value === null || value === undefined) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
}

/**
 * @param {Node} node
 * @param {Part | string | number} child
 * @param {string} identity
 */
function bringUpToDate(node, child, identity) {
  const before = drawn.get(node);
  if (typeof child === "object") {
    const element = /** @type {Element} */ (node);
    // First, since a list's value must be one of its options.
    patch(element, child.children);
    setAttributes(element, before ? before.attributes : {}, child.attributes);
  } else if (node.nodeValue !== String(child)) {
    node.nodeValue = String(child);
  }
  drawn.set(node, { identity, attributes: typeof child === "object" ? child.attributes : {} });
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, children) {
  /** @type {Map<string, Part | string | number>} */
  const wanted = new Map();
  children.forEach((child, place) => {
    if (child || child === 0) wanted.set(identityOf(child, place), child);
  });
  /** @type {Map<string, Node>} */
  const kept = new Map();
  for (const node of Array.from(parent.childNodes)) {
    const was = drawn.get(node);
    if (was && wanted.has(was.identity)) kept.set(was.identity, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [identity, child] of wanted) {
    const node = kept.get(identity) || create(parent, child);
    bringUpToDate(node, child, identity);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}
