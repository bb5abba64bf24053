// The Share dialog, which lists the game and the position as links and as text.

import { formatPosition } from "../rules/text.js";
import * as api from "../server/api.js";
import { getValue, startAbortable } from "../server/request.js";
import { session } from "../state/session.js";
import {
  createStudy,
  formatMainGame,
  formatPlayedMoves,
  getDisplayedPosition,
} from "../state/study.js";
import { formatUrl } from "../state/url.js";
import { createButton, createHtml, getElement } from "../view/dom.js";
import { bindDialog } from "./dialog.js";

/** @import {Study} from "../state/study.js" */

const listElement = getElement("share-list", HTMLElement);
/** @type {AbortController | undefined} */
let linksController;

/**
 * @param {string} label
 * @param {string} value
 */
function addRow(label, value) {
  const field = createHtml("input", { readonly: true, value });
  const copyButton = createButton({ "aria-label": `Copy: ${label}` }, "Copy");
  copyButton.addEventListener("click", async () => {
    if (field instanceof HTMLInputElement) field.select();
    try {
      await navigator.clipboard.writeText(value);
      copyButton.textContent = "Copied";
    } catch {
      // The clipboard API requires a secure context: HTTPS or localhost.
      copyButton.textContent = "Selected";
    }
  });
  const labelElement = createHtml("label", {}, label, field);
  listElement.append(createHtml("div", { class: "row fields" }, labelElement, copyButton));
}

/** @param {Study} study */
function formatLink(study) {
  return new URL(formatUrl(study), location.href).href;
}

function renderList() {
  const { study } = session;
  linksController?.abort();
  listElement.replaceChildren();
  if (!study) return;
  const { notation, showHints, setup } = study;
  const position = getDisplayedPosition(study);
  addRow("Link to this position", formatLink(createStudy(position, { notation, showHints })));
  addRow("This position as text", formatPosition(position));
  // While the position editor is open, the game is not what the board displays.
  if (setup) return;
  addRow("Link to the game", formatLink(study));
  addRow("The game as text", formatMainGame(study));
  linksController = startAbortable(async (signal) => {
    const links = getValue(await api.fetchLinks(formatPlayedMoves(study), { signal }));
    if (links?.trmph) addRow("The moves so far on trmph", links.trmph);
  });
}

export function bindShareDialog() {
  bindDialog("share-dialog", { onOpen: renderList, onCancel: () => linksController?.abort() });
}
