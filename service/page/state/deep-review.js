// Extends a review to earlier moves in the background, one solve for each move.

import { requestRender } from "../render-scheduler.js";
import * as api from "../server/api.js";
import { ApiError, startAbortable } from "../server/request.js";
import { formatReviewedGame, reviews } from "./query-results.js";
import { updateSession } from "./session.js";

/** @import {Progress} from "../server/types.js" */
/** @import {Study} from "./study.js" */

/** @type {Progress<unknown>} */
const INITIAL_PROGRESS = { state: "running", progress: 0 };

/** @type {{game: string, controller: AbortController} | null} */
let job = null;
/** The progress of the job's current solve. */
let solveProgress = INITIAL_PROGRESS;

/** @param {Progress<unknown>} progress */
function onProgress(progress) {
  solveProgress = progress;
  requestRender();
}

export function stopDeepReview() {
  job?.controller.abort();
  job = null;
  requestRender();
}

/**
 * Stops the job if its game is no longer being reviewed.
 * @param {Study} study
 */
export function syncDeepReview(study) {
  if (job && job.game !== formatReviewedGame(study)) stopDeepReview();
}

/** Returns the progress of the job, or undefined if none is running. */
export function getDeepReviewProgress() {
  return job ? solveProgress : undefined;
}

/**
 * Judges one earlier move at a time until the server's budget is reached, and caches each review.
 * @param {string} game
 * @param {AbortSignal} signal
 */
async function reviewEarlierMoves(game, signal) {
  for (let step = reviews.get(game)?.deeper; step; step = reviews.get(game)?.deeper) {
    onProgress(INITIAL_PROGRESS);
    const review = await api.fetchDeepReview(game, step.from, { signal, onProgress });
    if (review instanceof ApiError) {
      return updateSession({ notice: `No deeper review: ${review.message}.` });
    }
    reviews.set(game, review);
    // A review that judged no further move would make this loop infinite.
    if (review.unjudged > step.from) return;
  }
}

/** @param {Study} study */
export function startDeepReview(study) {
  const game = formatReviewedGame(study);
  if (!game || job) return;
  const controller = startAbortable((signal) =>
    reviewEarlierMoves(game, signal).then(stopDeepReview),
  );
  job = { game, controller };
}
