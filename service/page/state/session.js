// The mutable state of the page: the current study, and the transient state that the URL omits.

import { requestRender } from "../render-scheduler.js";
import { startAbortable } from "../server/request.js";
import { writeHistory } from "./history.js";

/** @import {ApiError, RequestOptions} from "../server/request.js" */
/** @import {Progress} from "../server/types.js" */
/** @import {Study} from "./study.js" */

/**
 * A user action that is waiting for the server. The next user action aborts it.
 * @typedef {object} Task
 * @property {string} label The status message.
 * @property {AbortController} controller
 * @property {Progress<unknown>} [progress]
 * @property {() => void} [onCancel] Called when the user presses Cancel.
 */

/**
 * One game of an imported text. `isLink` is true if it came from a link to the explorer.
 * @typedef {{study: Study, isLink: boolean} | ApiError} ImportedGame
 */

/**
 * @typedef {object} Session
 * @property {Study | null} study Null until the URL has been parsed.
 * @property {boolean} isPlaying True after a move, and false after navigation within the game.
 * @property {number[]} premoves Lines that the user clicked during the computer's turn.
 * @property {Task | null} task
 * @property {string} notice The error message of the last action, or an empty string.
 * @property {ImportedGame[]} importedGames The games of the last imported text.
 */

/** @type {Session} */
export const session = {
  study: null,
  isPlaying: false,
  premoves: [],
  task: null,
  notice: "",
  importedGames: [],
};

/** @param {Partial<Session>} changes */
export function updateSession(changes) {
  Object.assign(session, changes);
  requestRender();
}

/** Aborts the current task, and clears the notice. */
export function abortTask() {
  session.task?.controller.abort();
  updateSession({ task: null, notice: "" });
}

/**
 * Shows the result of a user action, and adds an entry to the browser's history.
 * @param {Study} study
 * @param {{isPlaying?: boolean}} options
 */
export function navigate(study, { isPlaying = false } = {}) {
  abortTask();
  updateSession({ study, isPlaying, premoves: [] });
  writeHistory(study, "pushState");
}

/**
 * Replaces the study and its history entry, for a setting or an automatic follow-up to an action.
 * @param {Study} study
 */
export function replaceStudy(study) {
  updateSession({ study });
  writeHistory(study, "replaceState");
}

/**
 * Aborts the current task and starts another.
 * @param {string} label
 * @param {(options: RequestOptions<unknown>) => Promise<void>} operation
 * @param {() => void} [onCancel]
 */
export function startTask(label, operation, onCancel) {
  abortTask();
  const onProgress = (/** @type {Progress<unknown>} */ progress) =>
    updateSession({ task: session.task && { ...session.task, progress } });
  const controller = startAbortable(async (signal) => {
    await operation({ signal, onProgress });
    if (!signal.aborted) updateSession({ task: null });
  });
  updateSession({ task: { label, controller, onCancel } });
}

/** Handles the Cancel button of the current task. */
export function cancelTask() {
  const onCancel = session.task?.onCancel;
  abortTask();
  onCancel?.();
}
