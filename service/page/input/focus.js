// Manages the keyboard focus between actions.

import { getElement } from "../view/dom.js";

/**
 * Moves the focus to the main element, because a focused control would consume Space and the arrow
 * keys. The next tab stop is the board.
 */
export function resetFocus() {
  if (document.querySelector("dialog[open]")) return;
  getElement("explorer", HTMLElement).focus({ preventScroll: true });
}

/** Resets the focus if the focused element has been hidden or removed. */
export function recoverFocus() {
  const focused = document.activeElement;
  if (focused === document.body || !focused?.checkVisibility()) resetFocus();
}
