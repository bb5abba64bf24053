// Derives what the hints say about individual moves.

import { computeFinalScore, getWinner } from "../rules/position.js";
import { getValue } from "../server/request.js";

/** @import {ErrorBody} from "../server/types.js" */
/** @import {Hints} from "../state/query-results.js" */

/**
 * Returns the result of a search, or undefined if it is pending or out of reach.
 * @template {object} T
 * @param {T | ErrorBody | undefined} result
 * @returns {T | undefined}
 */
export function getSearchResult(result) {
  return result && !("error" in result) ? result : undefined;
}

/**
 * Returns the value of drawing `line`, if it is known.
 * @param {Hints} hints
 * @param {number} line
 */
export function getMoveValue({ answer }, line) {
  return getValue(answer)?.moves.find((move) => move.line === line)?.value;
}

/**
 * Returns the CSS class for a move with this `value`.
 * @param {Hints} hints
 * @param {number} value
 */
export function classifyValue({ position, answer }, value) {
  if (value === getValue(answer)?.value) return "best";
  // A suboptimal move can preserve a win but not a tie. Preserving a loss is not highlighted.
  const score = computeFinalScore(position, value);
  return score && getWinner(score) === position.mover ? "keeps" : "worse";
}

/**
 * Returns Wilson's mark for `line`, if it is known and the line has one.
 * @param {Hints} hints
 * @param {number} line
 */
export function getWilsonMark({ analysis }, line) {
  const firstLoony = getSearchResult(getValue(analysis)?.first_loony);
  return firstLoony?.moves.find((move) => move.line === line)?.mark;
}

/**
 * Returns how many replies the opponent has after `line`, and how many of them are optimal.
 * Returns undefined for a capture, after which the same player moves.
 * @param {Hints} hints
 * @param {number} line
 */
export function getReplyCounts({ replies }, line) {
  const move = replies?.find((move) => move.line === line);
  if (!move?.reply_count || move.boxes > 0) return undefined;
  return { total: move.reply_count, best: move.best_reply_count ?? 0 };
}

/**
 * Lists the best moves that leave the opponent the fewest optimal replies. The list is empty if all
 * best moves leave the same number.
 * @param {Hints} hints
 */
export function listHardestMoves(hints) {
  const candidates = (getValue(hints.answer)?.best ?? []).flatMap((line) => {
    const counts = getReplyCounts(hints, line);
    return counts ? { line, count: counts.best } : [];
  });
  const minCount = Math.min(...candidates.map(({ count }) => count));
  const lines = candidates.filter(({ count }) => count === minCount).map(({ line }) => line);
  return lines.length < candidates.length ? lines : [];
}
