// Handles the keyboard shortcuts that the page's footer lists.

import { dispatchAction } from "../state/actions.js";
import { moveCursor } from "../view/cursor.js";
import { getElement } from "../view/dom.js";
import { activateElement } from "./activation.js";
import { resetFocus } from "./focus.js";

const DIRECTIONS_BY_KEY = new Map([
  ["ArrowLeft", { x: -1, y: 0 }],
  ["ArrowRight", { x: 1, y: 0 }],
  ["ArrowUp", { x: 0, y: -1 }],
  ["ArrowDown", { x: 0, y: 1 }],
]);

/** Keys are in lower case. */
const ACTIONS_BY_KEY = new Map([
  ["home", "first"],
  ["arrowleft", "undo"],
  ["u", "undo"],
  ["arrowright", "redo"],
  ["r", "redo"],
  ["end", "last"],
  [" ", "best"],
  ["b", "best"],
  ["h", "hints"],
]);

/** These keys can draw a line, so their auto-repeat is ignored. Keys are in lower case. */
const NON_REPEATING_KEYS = ["enter", " ", "b"];

/**
 * Returns whether the focused control has a native behaviour for the key.
 * @param {KeyboardEvent} event
 */
function isHandledNatively({ key, target }) {
  if (!(target instanceof Element)) return false;
  if (target.matches("select")) return true;
  if (key === " ") return target.matches("button, input");
  return DIRECTIONS_BY_KEY.has(key) && target.matches("[type=radio]");
}

/**
 * @param {KeyboardEvent} event
 * @returns {(() => void) | undefined} Undefined leaves the key to the browser.
 */
function findHandler(event) {
  const { key, target } = event;
  if (event.repeat && NON_REPEATING_KEYS.includes(key.toLowerCase())) return () => {};
  if (key === "Escape") return resetFocus;
  if (target instanceof Node && getElement("board", Element).contains(target)) {
    const direction = DIRECTIONS_BY_KEY.get(key);
    if (direction) return () => moveCursor(direction);
    if (key === "Enter" || key === " ") return () => activateElement(target);
  }
  const action = ACTIONS_BY_KEY.get(key.toLowerCase());
  return action && !isHandledNatively(event) ? () => dispatchAction(action) : undefined;
}

export function bindKeyboard() {
  addEventListener("keydown", (event) => {
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (hasModifier || document.querySelector("dialog[open]")) return;
    const handler = findHandler(event);
    if (!handler) return;
    event.preventDefault();
    handler();
  });
}
