// Makes elements. A string always becomes a text node or an attribute's value, so no data can become markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes a function is a listener, as in `click`; false and null leave one out
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      element.addEventListener(name, /** @type {EventListener} */ (value));
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? '' : String(value));
    }
  }
  fill(element, children);
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) {
    return child.flatMap(nodes);
  }
  return child === false || child == null ? [] : [typeof child === 'number' ? String(child) : child];
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/**
 * As `fill`, but leaves what is unchanged alone, and with it the focus and the selection.
 * @param {Element} element @param {Child[]} children
 */
export function patch(element, ...children) {
  const next = /** @type {Element} */ (element.cloneNode(false));
  fill(next, children);
  if (!next.isEqualNode(element)) {
    element.replaceChildren(...next.childNodes);
  }
}

/** @param {string} id of an element of index.html */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Element} element @param {(near: boolean) => void} report called as it nears or leaves the screen */
export function watchScreen(element, report) {
  new IntersectionObserver((entries) => report(entries[entries.length - 1].isIntersecting), {
    rootMargin: '300px',
  }).observe(element);
}
