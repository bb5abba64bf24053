// The New board dialog.

import { parsePosition } from "../rules/text.js";
import { startGame } from "../state/loading.js";
import { getElement } from "../view/dom.js";
import { bindDialog, closeDialog } from "./dialog.js";

export function bindNewBoardDialog() {
  const form = getElement("new-form", HTMLFormElement);
  bindDialog("new-dialog", { onOpen: () => form.reset() });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = new FormData(form);
    const getNumber = (/** @type {string} */ name) => Number(fields.get(name));
    const presetSize = event.submitter?.getAttribute("value");
    const size = presetSize || `${getNumber("rows")}x${getNumber("columns")}`;
    const penalty = getNumber("penalty");
    const start = parsePosition(penalty ? `${size}@${penalty}` : size);
    if (start) startGame(start);
    closeDialog(getElement("new-dialog", HTMLDialogElement));
  });
}
