// The opening, cancelling and closing behaviour that all dialogs share.

import { getElement } from "../view/dom.js";
import { resetFocus } from "./focus.js";

/**
 * Binds the dialog with this `id` to its `data-opens` button and to its Cancel button.
 * @param {string} id
 * @param {{onOpen: () => void, onCancel?: () => void}} handlers
 */
export function bindDialog(id, { onOpen, onCancel }) {
  const dialog = getElement(id, HTMLDialogElement);
  document.querySelector(`[data-opens="${id}"]`)?.addEventListener("click", () => {
    onOpen();
    dialog.showModal();
  });
  dialog.querySelector(".cancel")?.addEventListener("click", () => {
    onCancel?.();
    closeDialog(dialog);
  });
  dialog.addEventListener("cancel", ({ target }) => target === dialog && onCancel?.());
  dialog.addEventListener("close", resetFocus);
}

/**
 * Closes `dialog` and resets the focus at once. The `close` event is asynchronous, and until it fires
 * the button that opened the dialog would receive key presses.
 * @param {HTMLDialogElement} dialog
 */
export function closeDialog(dialog) {
  dialog.close();
  resetFocus();
}
