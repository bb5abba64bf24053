// User actions in the position editor, which the page calls Set up.

import { createEmptyPosition } from "../rules/position.js";
import { applyEdits } from "../rules/setup.js";
import { formatPosition } from "../rules/text.js";
import { navigate } from "./session.js";
import { createStudy, getDisplayedPosition, getPosition } from "./study.js";

/** @import {Edit} from "../rules/setup.js" */
/** @import {Study} from "./study.js" */

/** @param {Study} study */
export function openEditor(study) {
  navigate({ ...study, setup: { edits: [], appliedCount: 0 } });
}

/**
 * Closes the editor and discards its edits.
 * @param {Study} study
 */
export function closeEditor(study) {
  navigate({ ...study, setup: null });
}

/**
 * Appends `edit` to the applied edits, and discards those that were undone.
 * @param {Study} study
 * @param {Edit} edit
 */
export function addEdit(study, edit) {
  if (!study.setup) return;
  const edits = [...study.setup.edits.slice(0, study.setup.appliedCount), edit];
  navigate({ ...study, setup: { edits, appliedCount: edits.length } });
}

/**
 * Redoes `offset` edits, or undoes them if `offset` is negative. Stops at either end of the history.
 * @param {Study} study
 * @param {number} offset
 */
export function seekEdit(study, offset) {
  if (!study.setup) return;
  const { edits } = study.setup;
  const appliedCount = Math.min(edits.length, Math.max(0, study.setup.appliedCount + offset));
  navigate({ ...study, setup: { edits, appliedCount } });
}

/** @param {Study} study */
export function clearDraft(study) {
  const { size, penalty } = getDisplayedPosition(study);
  addEdit(study, { kind: "position", value: formatPosition(createEmptyPosition(size, penalty)) });
}

/**
 * Starts a game from the draft, with the same players and settings. If the draft is unchanged,
 * only closes the editor.
 * @param {Study} study
 */
export function commitDraft(study) {
  const draft = getDisplayedPosition(study);
  const initialDraft = applyEdits(getPosition(study), []);
  if (formatPosition(draft) === formatPosition(initialDraft)) return closeEditor(study);
  const { names, colours, computer, showHints, notation } = study;
  const start = { ...draft, mover: draft.mover ?? "A" };
  navigate(createStudy(start, { names, colours, computer, showHints, notation }));
}
