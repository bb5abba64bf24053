// Handles clicks, hovering, and changes to lists and radio buttons.

import { MAX_SIDE_LENGTH } from "../rules/grid.js";
import { parsePlayer } from "../rules/position.js";
import { MIN_PENALTY } from "../rules/setup.js";
import { dispatchAction, dispatchSelection } from "../state/actions.js";
import { addEdit } from "../state/editor.js";
import { openImportedGame } from "../state/loading.js";
import { navigate, session } from "../state/session.js";
import { highlightLine } from "../view/cursor.js";
import { createHtml, getDataAttribute, getElement, getNumberAttribute } from "../view/dom.js";
import { getGraphFraction } from "../view/graph.js";
import { activateElement } from "./activation.js";
import { resetFocus } from "./focus.js";

/** @import {Study} from "../state/study.js" */

/** Whether the last input came from the pointer and not from the keyboard. */
let isUsingPointer = false;

/** @param {MouseEvent} event */
function onClick({ target }) {
  if (!(target instanceof Element) || target.closest("dialog, select")) return;
  if (!target.closest('[aria-disabled="true"]')) {
    activateElement(target);
    dispatchAction(getDataAttribute(target, "action") ?? "");
  }
  if (isUsingPointer && target.closest("button, input, svg")) resetFocus();
}

/**
 * @param {string} id The id of a select element or of a fieldset of radio buttons.
 * @param {(value: string, study: Study) => void} onChange
 */
function bindField(id, onChange) {
  getElement(id, HTMLElement).addEventListener("change", ({ target }) => {
    const hasValue = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    if (hasValue && session.study) onChange(target.value, session.study);
    if (isUsingPointer) resetFocus();
  });
}

function bindEditorFields() {
  const sideLengths = Array.from({ length: MAX_SIDE_LENGTH }, (_, index) => index + 1);
  const penalties = Array.from({ length: 1 - MIN_PENALTY }, (_, index) => -index);
  const valuesByKind = { rows: sideLengths, columns: sideLengths, penalty: penalties };
  for (const [kind, values] of Object.entries(valuesByKind)) {
    const list = getElement(`setup-${kind}`, HTMLSelectElement);
    list.append(...values.map((value) => createHtml("option", {}, String(value))));
    bindField(list.id, (value, study) => addEdit(study, { kind, value }));
  }
  bindField("mover", (value, study) => addEdit(study, { kind: "mover", value }));
}

export function bindPointer() {
  addEventListener("pointerdown", () => {
    isUsingPointer = true;
  });
  addEventListener("keydown", () => {
    isUsingPointer = false;
  });
  addEventListener("click", onClick);
  addEventListener("pointerover", ({ target, pointerType }) => {
    // A touch has no hover state, so its highlight would never be cleared.
    if (pointerType !== "touch") highlightLine(getNumberAttribute(target, "line"));
  });
  addEventListener("focusin", ({ target }) => {
    if (!isUsingPointer) highlightLine(getNumberAttribute(target, "line"));
  });
  getElement("graph", SVGSVGElement).addEventListener("click", (event) => {
    const moveCount = session.study?.tree.mainPath.length ?? 0;
    dispatchSelection({ ply: Math.round(getGraphFraction(event) * moveCount) });
  });
  bindField("sides", (side, study) =>
    navigate({ ...study, computer: parsePlayer(side) }, { isPlaying: true }),
  );
  bindField("notation", (notation, study) => navigate({ ...study, notation }));
  bindField("games", (index) => openImportedGame(Number(index)));
  bindEditorFields();
}
