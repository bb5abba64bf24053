// The Open dialog, and games that are pasted or dropped anywhere on the page.

import { ApiError } from "../server/request.js";
import { importGames } from "../state/loading.js";
import { abortTask, updateSession } from "../state/session.js";
import {
  createButton,
  createHtml,
  getDataAttribute,
  getElement,
  renderInto,
  setVisible,
} from "../view/dom.js";
import { capitalize } from "../view/format.js";
import { bindDialog, closeDialog } from "./dialog.js";

/** @import {ReadOptions} from "../server/api.js" */

const EXAMPLES = {
  "Move list": "3x3/0,5,13,7,20,16,2,10,22,18,3,14,1,4,12,15,6,8,9,11,17,19,21,23",
  "trmph link": "http://www.trmph.com/dnb/board#3,b7d5a4f3e2c6g6b1",
  Diagram: "B to move\n+-+ + +\n|A|   |\n+-+-+ +\n\n+ + +-+",
};

const dialog = getElement("open-dialog", HTMLDialogElement);
const form = getElement("open-form", HTMLFormElement);
const textInput = getElement("record", HTMLTextAreaElement);
const fileInput = getElement("file", HTMLInputElement);
const sizeInput = getElement("open-size", HTMLInputElement);

/** @param {ApiError} [error] Undefined clears the message. */
function renderDialogError(error) {
  setVisible("open-error", error);
  const { needs, choices = [] } = error?.details ?? {};
  const buttons = choices.map((choice) => createButton({ [`data-${needs}`]: choice }, choice));
  const needsSize = needs === "board" && choices.length === 0;
  renderInto(
    "open-error",
    error && createHtml("p", {}, `${capitalize(error.message)}.`),
    needsSize && createHtml("p", {}, "Give the size of the board above."),
    buttons.length > 0 && createHtml("div", { class: "row" }, "Read it as", ...buttons),
  );
  if (needsSize) sizeInput.focus();
  if (error) getElement("open-submit", Element).scrollIntoView({ block: "nearest" });
  // An input fires no `change` event when the file that it already holds is chosen again.
  if (error?.code === "unreadable") fileInput.value = "";
}

/**
 * Converts `5`, `5 × 5` or `5X5` to `5x5`. Other text is left for the server to reject.
 * @param {string} text
 */
function normalizeSize(text) {
  const [, rows, columns = rows] = text.match(/^(\d+)(?:\s*[x×*]\s*(\d+))?$/i) ?? [];
  return rows ? `${rows}x${columns}` : text;
}

/** @param {ReadOptions} choice The option that the user chose to resolve the last error. */
function submitDialog(choice = {}) {
  const board = normalizeSize(sizeInput.value.trim());
  const source = fileInput.files?.[0] ?? textInput.value;
  renderDialogError();
  setVisible("open-waiting", true);
  importGames(source, { ...(board && { board }), ...choice }, (error) => {
    setVisible("open-waiting", false);
    if (error) return renderDialogError(error);
    form.reset();
    closeDialog(dialog);
  });
}

/** Resets the dialog except for its text, which the user may have typed by hand. */
function resetDialog() {
  sizeInput.value = "";
  fileInput.value = "";
  renderDialogError();
  setVisible("open-waiting", false);
}

/** @param {string | File} source */
function setDialogSource(source) {
  resetDialog();
  if (typeof source === "string") {
    textInput.value = source;
  } else {
    const transfer = new DataTransfer();
    transfer.items.add(source);
    fileInput.files = transfer.files;
  }
}

/** @param {ApiError} error */
function showImportError(error) {
  if (dialog.open) renderDialogError(error);
  else updateSession({ notice: `That cannot be read: ${error.message}.` });
}

/**
 * Imports pasted or dropped data. Opens the dialog only if the user must resolve an ambiguity.
 * @param {Event} event
 * @param {DataTransfer | null} data
 */
function receiveData(event, data) {
  document.body.classList.remove("dropping");
  const isTyping =
    event.target instanceof Element && event.target.matches("dialog :is(input, textarea)");
  const source = data?.files[0] ?? (isTyping ? "" : data?.getData("text"));
  if (!source) return;
  event.preventDefault();
  for (const other of document.querySelectorAll("dialog")) if (other !== dialog) other.close();

  const entry = [...(data?.items ?? [])].find(({ kind }) => kind === "file")?.webkitGetAsEntry();
  if (entry?.isDirectory) {
    const error = `“${entry.name}” is a directory. Choose a file in it`;
    return showImportError(new ApiError({ code: "unreadable", error }));
  }
  if (dialog.open) {
    setDialogSource(source);
    return submitDialog();
  }
  importGames(source, {}, (error) => {
    if (error?.details.needs) {
      setDialogSource(source);
      dialog.showModal();
    }
    if (error) showImportError(error);
  });
}

function bindDialogControls() {
  bindDialog(dialog.id, { onOpen: resetDialog, onCancel: abortTask });
  for (const [name, text] of Object.entries(EXAMPLES)) {
    const button = createButton({}, name);
    button.addEventListener("click", () => setDialogSource(text));
    getElement("examples", HTMLElement).append(button);
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submitDialog();
  });
  fileInput.addEventListener("change", () => {
    if (fileInput.files?.length) submitDialog();
  });
  textInput.addEventListener("input", () => {
    fileInput.value = "";
    renderDialogError();
  });
  getElement("open-error", HTMLElement).addEventListener("click", ({ target }) => {
    const board = getDataAttribute(target, "board");
    const format = getDataAttribute(target, "format");
    if (board) submitDialog({ board });
    if (format) submitDialog({ format });
  });
}

export function bindOpenDialog() {
  bindDialogControls();
  document.addEventListener("paste", (event) => receiveData(event, event.clipboardData));
  addEventListener("drop", (event) => receiveData(event, event.dataTransfer));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
}
