// Creates elements and reconciles the page with them. Strings become text nodes, never markup.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */
/** @typedef {Node | string | null | undefined | false} Child */

/** @param {Child[]} children */
function toNodes(children) {
  return children.flatMap((child) => {
    if (!child) return [];
    return typeof child === "string" ? document.createTextNode(child) : child;
  });
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes Falsy values other than 0 are omitted.
 * @param {Child[]} children
 */
function initializeElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, String(value));
  }
  element.append(...toNodes(children));
  return element;
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function createHtml(tag, attributes = {}, ...children) {
  return initializeElement(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function createSvg(tag, attributes = {}, ...children) {
  return initializeElement(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );
}

/**
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function createButton(attributes, ...children) {
  return createHtml("button", { type: "button", ...attributes }, ...children);
}

/** @param {(string | null | undefined | false)[]} names */
export function joinClasses(...names) {
  return names.filter(Boolean).join(" ");
}

/**
 * Returns the reconciliation key of `node`: its tag name and its data attributes.
 * @param {Node} node
 */
function getNodeKey(node) {
  const hasDataset = node instanceof HTMLElement || node instanceof SVGElement;
  return node.nodeName + (hasDataset ? JSON.stringify(node.dataset) : "");
}

/**
 * Updates `existing` in the page to equal `target`.
 * @param {Node} existing
 * @param {Node} target
 */
function patchNode(existing, target) {
  if (existing.isEqualNode(target)) return;
  if (!(existing instanceof Element && target instanceof Element)) {
    existing.nodeValue = target.nodeValue;
    return;
  }
  for (const name of existing.getAttributeNames()) {
    if (!target.hasAttribute(name)) existing.removeAttribute(name);
  }
  for (const { name, value } of target.attributes) {
    if (existing.getAttribute(name) !== value) existing.setAttribute(name, value);
  }
  renderChildren(existing, ...target.childNodes);
}

/**
 * Reconciles the children of `parent` with `children`, and reuses nodes with the same key. A render
 * therefore preserves the focus, and a click whose button has been pressed but not released.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function renderChildren(parent, ...children) {
  const reusableNodes = Map.groupBy([...parent.childNodes], getNodeKey);
  const nodes = toNodes(children).map((target) => {
    const existing = reusableNodes.get(getNodeKey(target))?.shift();
    if (existing) patchNode(existing, target);
    return existing ?? target;
  });
  for (const unused of [...reusableNodes.values()].flat()) unused.remove();
  for (const [index, node] of nodes.entries()) {
    if (parent.childNodes[index] !== node)
      parent.insertBefore(node, parent.childNodes[index] ?? null);
  }
}

/**
 * Returns the element with this `id`. Throws if it is missing or is not a `type`.
 * @template {Element} E
 * @param {string} id
 * @param {new () => E} type
 * @returns {E}
 */
export function getElement(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`expected a ${type.name} with id "${id}", found ${element}`);
}

/**
 * Calls `renderChildren` on the element with this `id`.
 * @param {string} id
 * @param {Child[]} children
 */
export function renderInto(id, ...children) {
  renderChildren(getElement(id, Element), ...children);
}

/**
 * @param {string} id
 * @param {unknown} isVisible
 */
export function setVisible(id, isVisible) {
  getElement(id, HTMLElement).hidden = !isVisible;
}

/**
 * Checks the radio button with this `value` in the fieldset with this `id`, and unchecks the others.
 * @param {string} id
 * @param {string} value
 */
export function selectRadio(id, value) {
  for (const input of getElement(id, HTMLElement).querySelectorAll("input")) {
    input.checked = input.value === value;
  }
}

/**
 * Returns the attribute `data-${name}` of `target` or of its nearest ancestor that has it.
 * @param {EventTarget | null} target
 * @param {string} name
 */
export function getDataAttribute(target, name) {
  if (!(target instanceof Element)) return undefined;
  return target.closest(`[data-${name}]`)?.getAttribute(`data-${name}`) ?? undefined;
}

/**
 * @param {EventTarget | null} target
 * @param {string} name
 */
export function getNumberAttribute(target, name) {
  const text = getDataAttribute(target, name);
  return text === undefined ? undefined : Number(text);
}
