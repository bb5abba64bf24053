// Plays the computer's moves in a game against the user.

import { requestRender } from "../render-scheduler.js";
import { isOpen } from "../rules/position.js";
import * as api from "../server/api.js";
import { ApiError, isOutOfReach, sleep, startAbortable } from "../server/request.js";
import { getCurrentEnding, isAtEnd } from "./game-tree.js";
import { replaceStudy, session, updateSession } from "./session.js";
import { formatPlayedMoves, getPosition, isComputersTurn, playMove } from "./study.js";

/** @import {Progress} from "../server/types.js" */
/** @import {Study} from "./study.js" */

/** Minimum duration of a move, so that the user can follow a sequence of captures. */
const MIN_MOVE_DELAY_MS = 350;
/** Time after which the computer abandons the exact solve and guesses, unless the user opts to wait. */
export const SOLVE_TIMEOUT_MS = 20_000;

/**
 * @typedef {object} MoveRequest
 * @property {string} game The position text for which a move was requested.
 * @property {AbortController} [controller] Aborts the whole request.
 * @property {AbortController} solveController Aborts the exact solve, after which a guess follows.
 * @property {number} [timer] Aborts `solveController` after `SOLVE_TIMEOUT_MS`.
 * @property {Progress<unknown>} [progress] The progress of the exact solve.
 * @property {ApiError} [error]
 */

/** @type {MoveRequest | null} */
let moveRequest = null;

/**
 * Returns the computer's state. It is `paused` in its turn while the user navigates the game.
 * @param {Study} study
 * @returns {"idle" | "paused" | "thinking" | ApiError}
 */
export function getComputerState(study) {
  if (!isComputersTurn(study)) return "idle";
  const isAwaitingMove = isAtEnd(study.tree) && !getCurrentEnding(study.tree);
  if (!session.isPlaying && !isAwaitingMove) return "paused";
  return (moveRequest?.game === formatPlayedMoves(study) && moveRequest.error) || "thinking";
}

/** Returns the state of the computer's exact solve, if the server has reported progress on it. */
export function getSolveStatus() {
  if (!moveRequest?.progress) return undefined;
  return { progress: moveRequest.progress, hasTimeout: moveRequest.timer !== undefined };
}

/**
 * Plays the queued premoves that are still legal, for as long as it is the user's turn.
 * @param {Study} study
 */
function applyPremoves(study) {
  let next = study;
  const premoves = session.premoves.filter((line) => isOpen(getPosition(study), line));
  while (premoves[0] !== undefined && !isComputersTurn(next)) {
    next = playMove(next, premoves[0]);
    premoves.shift();
  }
  updateSession({ premoves, isPlaying: true });
  return next;
}

/**
 * Fetches an exact move, or a guess if the position is out of reach or the solve is aborted.
 * @param {MoveRequest} request
 * @param {AbortSignal} signal
 */
async function fetchDecision(request, signal) {
  const solveSignal = request.solveController.signal;
  const options = {
    signal: AbortSignal.any([signal, solveSignal]),
    onProgress: (/** @type {Progress<unknown>} */ progress) => {
      request.progress = progress;
      requestRender();
    },
  };
  try {
    // Out of reach, `fetchMove` would search for the server's whole budget.
    const answer = await api.fetchAnswer(request.game, options);
    if (!isOutOfReach(answer)) return await api.fetchMove(request.game, options);
  } catch (error) {
    if (!solveSignal.aborted) throw error;
  } finally {
    clearTimeout(request.timer);
    request.progress = undefined;
    requestRender();
  }
  return api.fetchGuess(request.game, { signal });
}

/** @param {string} game */
function startMoveRequest(game) {
  /** @type {MoveRequest} */
  const request = { game, solveController: new AbortController() };
  request.timer = setTimeout(() => request.solveController.abort(), SOLVE_TIMEOUT_MS);
  request.controller = startAbortable(async (signal) => {
    const [decision] = await Promise.all([
      fetchDecision(request, signal),
      sleep(MIN_MOVE_DELAY_MS, signal),
    ]);
    if (signal.aborted || !session.study) return;
    if (decision instanceof ApiError) {
      request.error = decision;
      return updateSession({ premoves: [] });
    }
    // The move shares the history entry of the user's move, so Back leads to the user's turn.
    replaceStudy(applyPremoves(playMove(session.study, decision.move, decision)));
  });
  return request;
}

/**
 * Requests a move for the position on the board if one is due, and aborts any other request.
 * @param {Study} study
 */
export function syncComputer(study) {
  const state = getComputerState(study);
  const game = state === "idle" || state === "paused" ? undefined : formatPlayedMoves(study);
  if (game === moveRequest?.game) return;
  moveRequest?.controller?.abort();
  moveRequest = game === undefined ? null : startMoveRequest(game);
}

/** Lets the computer move after a pause or an error. */
export function resumeComputer() {
  if (moveRequest?.error) moveRequest = null;
  updateSession({ isPlaying: true });
}

/** Aborts the exact solve, so that the computer plays a guess. */
export function abortSolve() {
  moveRequest?.solveController.abort();
}

/** Lets the current exact solve run to completion. */
export function clearSolveTimeout() {
  if (!moveRequest) return;
  clearTimeout(moveRequest.timer);
  moveRequest.timer = undefined;
  requestRender();
}
