// Dispatches user actions by name. A button has the name in its `data-action` attribute.

import { requestRender } from "../render-scheduler.js";
import { retryNow } from "../server/request.js";
import { abortSolve, clearSolveTimeout, getComputerState, resumeComputer } from "./computer.js";
import { startDeepReview, stopDeepReview } from "./deep-review.js";
import * as editor from "./editor.js";
import { deleteCurrentSideLine, selectMainPath } from "./game-tree.js";
import * as play from "./play.js";
import { clearQueryErrors } from "./query-results.js";
import { cancelTask, navigate, replaceStudy, session, updateSession } from "./session.js";
import { promoteCurrentPath } from "./study.js";

/** @import {Study} from "./study.js" */
/** @typedef {Record<string, ((study: Study) => void) | undefined>} StudyActions */

/** Repeats every failed request immediately. */
export function retryRequests() {
  retryNow();
  clearQueryErrors();
  if (session.study && getComputerState(session.study) !== "paused") resumeComputer();
  requestRender();
}

/** Actions that are always available. @type {Record<string, (() => void) | undefined>} */
const STATUS_ACTIONS = {
  retry: retryRequests,
  cancel: cancelTask,
  dismiss: () => updateSession({ notice: "" }),
};

/** Actions that are available while the position editor is closed. @type {StudyActions} */
const GAME_ACTIONS = {
  first: (study) => play.seekPly(study, 0),
  undo: play.undoMove,
  redo: play.redoMove,
  last: (study) => play.seekPly(study, study.tree.currentPath.length),
  best: play.playBestMove,
  bestLine: play.showBestLine,
  returnToGame: (study) => play.showTree(study, selectMainPath(study.tree)),
  promote: (study) => navigate(promoteCurrentPath(study)),
  deleteSideLine: (study) => play.showTree(study, deleteCurrentSideLine(study.tree)),
  resume: resumeComputer,
  abortSolve,
  clearSolveTimeout,
  hints: (study) => replaceStudy({ ...study, showHints: !study.showHints }),
  review: play.openReview,
  reviewSideLine: (study) => play.openReview(promoteCurrentPath(study)),
  closeReview: play.closeReview,
  startDeepReview,
  stopDeepReview,
  setUp: editor.openEditor,
};

/** Actions that are available while the position editor is open. @type {StudyActions} */
const EDITOR_ACTIONS = {
  first: (study) => editor.seekEdit(study, -Infinity),
  undo: (study) => editor.seekEdit(study, -1),
  redo: (study) => editor.seekEdit(study, 1),
  last: (study) => editor.seekEdit(study, Infinity),
  clear: editor.clearDraft,
  cancelSetup: editor.closeEditor,
  finishSetup: editor.commitDraft,
};

/**
 * Performs the action called `name`. Does nothing if it is not available.
 * @param {string} name
 */
export function dispatchAction(name) {
  const { study } = session;
  STATUS_ACTIONS[name]?.();
  if (study) (study.setup ? EDITOR_ACTIONS : GAME_ACTIONS)[name]?.(study);
}

/**
 * Handles the activation of a line, a box, or a move in the score sheet.
 * @param {{line?: number, box?: number, ply?: number, sideLineIndex?: number}} target
 */
export function dispatchSelection({ line, box, ply, sideLineIndex }) {
  const { study } = session;
  if (study?.setup) {
    if (line !== undefined) editor.addEdit(study, { kind: "line", value: String(line) });
    if (box !== undefined) editor.addEdit(study, { kind: "box", value: String(box) });
  } else if (study) {
    if (line !== undefined) play.playLine(study, line);
    if (ply !== undefined) play.selectVariation(study, { ply, sideLineIndex });
  }
}
