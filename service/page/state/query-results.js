// Selects the server queries that a study needs, and collects their results for rendering.
// Every key is derived from the study, so a result can never belong to another position.

import { requestRender } from "../render-scheduler.js";
import { formatSize } from "../rules/grid.js";
import { isOver } from "../rules/position.js";
import * as api from "../server/api.js";
import { CachedQuery } from "../server/cached-query.js";
import { getValue, isOutOfReach } from "../server/request.js";
import { isOnMainPath } from "./game-tree.js";
import { formatMainGame, formatPlayedMoves } from "./study.js";

/** @import {Position} from "../rules/position.js" */
/** @import {ApiError} from "../server/request.js" */
/** @import {Analysis, Answer, Explanation, Notation} from "../server/types.js" */
/** @import {Progress, Replies, Review} from "../server/types.js" */
/** @import {Study} from "./study.js" */

/**
 * The results for one position. Each is undefined while it is pending, and while hints are off.
 * @typedef {object} Hints
 * @property {Position} position
 * @property {Answer | ApiError} [answer]
 * @property {Explanation} [explanation]
 * @property {Analysis | ApiError} [analysis]
 * @property {Replies[]} [replies]
 */

/**
 * @typedef {object} QueryResults
 * @property {Hints} hints
 * @property {boolean} canOnlyGuess Whether the last answered position was out of reach.
 * @property {Notation[]} notations
 * @property {Review | ApiError | undefined} review Partial while `progress.review` is defined.
 * @property {Record<"answer" | "analysis" | "review", Progress<unknown> | undefined>} progress
 */

/** Time for which the previous position's hints stay visible, so that fast responses do not flicker. */
const STALE_HINTS_TIMEOUT_MS = 120;
/** Time that a position must stay on the board before its searches are requested. */
const ANALYSIS_DEBOUNCE_MS = 350;

export const answers = new CachedQuery(api.fetchAnswer);
export const reviews = new CachedQuery(api.fetchReview);
export const analyses = new CachedQuery(api.fetchAnalysis, { debounceMs: ANALYSIS_DEBOUNCE_MS });
const explanations = new CachedQuery(api.fetchExplanation);
const replies = new CachedQuery(api.fetchReplies);
const notations = new CachedQuery(api.fetchNotations);
const queries = [answers, reviews, analyses, explanations, replies, notations];

/** @type {Hints | undefined} */
let displayedHints;
/** Clears `displayedHints` after they have become stale. @type {number | undefined} */
let staleHintsTimer;
/** Keeps its value while an answer is pending, so that the label of the move button is stable. */
let canOnlyGuess = false;

/**
 * Returns the key of the study's review, or null if the review is closed.
 * @param {Study} study
 */
export function formatReviewedGame(study) {
  return study.showReview ? formatMainGame(study) : null;
}

/**
 * Selects the study's review. Returns the partial review while the complete one is pending.
 * @param {Study} study
 */
export function selectReview(study) {
  return reviews.select(formatReviewedGame(study)) ?? reviews.progress?.partial;
}

/**
 * Derives an answer from the review, with the values of the best moves and of the played move.
 * A deep review covers positions that are out of reach for `/v1/position`.
 * @param {Study} study
 * @returns {Answer | undefined}
 */
export function getAnswerFromReview(study) {
  const review = isOnMainPath(study.tree) ? getValue(selectReview(study)) : undefined;
  const { line = 0, value = null, loss, best } = review?.moves[study.tree.ply] ?? {};
  if (value === null || !best) return undefined;
  const moves = best.map((line) => ({ line, value }));
  if (loss) moves.push({ line, value: value - loss });
  return { value, best, moves, source: null };
}

/**
 * Returns the one best move that the page explains, plays, and starts a best line with.
 * @param {Answer} answer
 * @param {Analysis | ApiError | undefined} analysis
 */
export function chooseBestMove(answer, analysis) {
  return getValue(analysis)?.best?.line ?? Math.min(...answer.best);
}

/**
 * @param {Study} study
 * @param {Position} position
 * @param {boolean} isComputerThinking
 * @returns {Hints}
 */
function queryHints(study, position, isComputerThinking) {
  const game = study.setup || isOver(position) ? null : formatPlayedMoves(study);
  // The answer is also requested while hints are off, because it determines `canOnlyGuess`.
  const answerKey = isComputerThinking ? null : game;
  const response = answers.select(answerKey);
  const answer = getValue(response) ?? (answerKey ? getAnswerFromReview(study) : null) ?? response;
  if (answer || !game) canOnlyGuess = isOutOfReach(answer);

  const hintKey = study.showHints ? game : null;
  return {
    position,
    answer: study.showHints ? answer : undefined,
    explanation: getValue(explanations.select(hintKey)),
    analysis: analyses.select(response ? hintKey : null),
    replies: getValue(replies.select(getValue(response) ? hintKey : null))?.moves,
  };
}

/**
 * Returns the previous hints for up to `STALE_HINTS_TIMEOUT_MS` while `hints` are incomplete.
 * @param {Hints} hints
 * @param {boolean} showHints
 * @returns {Hints}
 */
function debounceHints(hints, showHints) {
  const isIncomplete = answers.isPending || explanations.isPending;
  const isSameBoard = displayedHints?.position.size === hints.position.size;
  if (showHints && isIncomplete && displayedHints?.answer && isSameBoard) {
    staleHintsTimer ??= setTimeout(() => {
      displayedHints = undefined;
      requestRender();
    }, STALE_HINTS_TIMEOUT_MS);
    return displayedHints;
  }
  clearTimeout(staleHintsTimer);
  staleHintsTimer = undefined;
  displayedHints = hints;
  return hints;
}

/**
 * Requests the results that `study` lacks, and aborts all other queries.
 * @param {Study} study
 * @param {{position: Position, isComputerThinking: boolean}} context `position` is the displayed one.
 * @returns {QueryResults}
 */
export function queryResults(study, { position, isComputerThinking }) {
  const hints = queryHints(study, position, isComputerThinking);
  return {
    hints: debounceHints(hints, study.showHints),
    canOnlyGuess,
    notations: getValue(notations.select(formatSize(position.size)))?.notations ?? [],
    review: selectReview(study),
    progress: { answer: answers.progress, analysis: analyses.progress, review: reviews.progress },
  };
}

/** Returns whether a query is pending. The analysis is excluded, because it only adds detail. */
export function hasPendingQuery() {
  return queries.some((query) => query !== analyses && query.isPending);
}

export function clearQueryErrors() {
  for (const query of queries) query.clearError();
}
