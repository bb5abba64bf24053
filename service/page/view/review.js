// Renders the review: a comment on the next move, the list of mistakes, and the deep review's state.

import { replayMoves } from "../rules/position.js";
import { ApiError, getValue } from "../server/request.js";
import { getDeepReviewProgress } from "../state/deep-review.js";
import { countSharedMoves, getPlayedPath, isOnMainPath } from "../state/game-tree.js";
import { createButton, createHtml, renderInto, setVisible } from "./dom.js";
import { capitalize, formatBytes, formatCount, formatDuration } from "./format.js";
import { getMistakeClasses, renderGraph } from "./graph.js";
import {
  formatAlternatives,
  getCountingUnit,
  getLineName,
  getMoveNumber,
  getPlayerName,
  getSideName,
} from "./labels.js";
import { createProgress } from "./progress.js";

/** @import {PlayedMove} from "../rules/position.js" */
/** @import {Review, ReviewLimit, Winner} from "../server/types.js" */
/** @import {Child} from "./dom.js" */
/** @import {ViewModel} from "./view-model.js" */

/**
 * Formats the number of a move, for example as "Move 12" or "Turn 9".
 * @param {ViewModel} model
 * @param {PlayedMove} playedMove
 */
function formatMoveTitle(model, playedMove) {
  return `${capitalize(getCountingUnit(model))} ${getMoveNumber(model, playedMove)}`;
}

/**
 * @param {ViewModel} model
 * @param {Review} review
 * @param {PlayedMove} playedMove
 */
function describeReviewedMove(model, review, playedMove) {
  const index = playedMove.move - 1;
  const player = playedMove.player ? getPlayerName(model, playedMove.player) : "the mover";
  const move = `${formatMoveTitle(model, playedMove)}: ${player} draws ${getLineName(model, playedMove.line)}`;
  const { loss, best, winner_before: before, winner_after: after } = review.moves[index] ?? {};
  if (!best)
    return `${move}. It is ${model.progress.review ? "not judged yet" : "too early to judge"}.`;
  if (!loss) return `${move}, a best move.`;

  const describeResult = (/** @type {Winner} */ winner) =>
    winner === "tie" ? "a tie" : `a win for ${getPlayerName(model, winner)}`;
  const change =
    before && after && before !== after
      ? ` and turns ${describeResult(before)} into ${describeResult(after)}`
      : "";
  const aftermath = after === "tie" ? "never regained the win" : "never recovered";
  const consequence = review.decisive === index ? ` ${player} ${aftermath}.` : "";
  return `${move}, which loses ${loss}${change}.${consequence} Best was ${formatAlternatives(model, best)}.`;
}

/**
 * @param {ViewModel} model
 * @param {Review} review
 * @param {PlayedMove[]} game
 */
function describeNextMove(model, review, game) {
  const { tree } = model.study;
  if (!isOnMainPath(tree)) return "You are in a side line. The game stays as it was played.";
  const nextMove = game[tree.ply];
  return nextMove ? describeReviewedMove(model, review, nextMove) : "The record ends here.";
}

/**
 * Summarizes the review. The mistake count applies only to the judged moves.
 * @param {ViewModel} model
 * @param {Review} review
 * @param {{game: PlayedMove[], mistakes: PlayedMove[]}} moves
 */
function formatSummary(model, review, { game, mistakes }) {
  const countUnits = (/** @type {PlayedMove[]} */ moves) =>
    new Set(moves.map((move) => getMoveNumber(model, move))).size;
  const judged = game.filter(({ move }) => review.moves[move - 1]?.best);
  const length = formatCount(countUnits(game), getCountingUnit(model));
  if (judged.length === 0) return `${length} · none judged`;
  const scope = judged.length < game.length ? ` in ${countUnits(judged)} judged` : "";
  return `${length} · ${formatCount(mistakes.length, "mistake")}${scope}`;
}

/**
 * @param {ViewModel} model
 * @param {Review} review
 * @param {PlayedMove} mistake
 */
function createMistakeItem(model, review, mistake) {
  const { tree } = model.study;
  const ply = mistake.move - 1;
  const { loss, winner_after: winnerAfter } = review.moves[ply] ?? {};
  const player = mistake.player ? getSideName(model, mistake.player) : "Mover";
  const button = createButton(
    {
      class: getMistakeClasses(review, mistake),
      "data-at": ply,
      "aria-current": isOnMainPath(tree) && tree.ply === ply,
    },
    `${getMoveNumber(model, mistake)}. ${player} loses ${loss}`,
    review.decisive === ply && (winnerAfter === "tie" ? ", and the win" : ", and the game"),
  );
  return createHtml("li", {}, button);
}

/**
 * Names the limit that prevents a deeper review, and the server option that raises it.
 * @param {ReviewLimit | null} reviewLimit
 */
function describeReviewLimit(reviewLimit) {
  if (!reviewLimit?.cost || reviewLimit.limit === "size") {
    return "Earlier moves have too many open lines to be solved.";
  }
  const { limit, cost, budget } = reviewLimit;
  if (limit === "memory") {
    return `One more move needs ${formatBytes(cost.memory)} of memory. The server's --memory leaves ${formatBytes(budget.memory)} for a review.`;
  }
  return `One more move would take ${formatDuration(cost.seconds)}, which is past the server's --review-budget.`;
}

/**
 * Creates the status of the unjudged moves: the progress on them, an offer, or the limit.
 * @param {ViewModel} model
 * @param {Review} review
 * @param {PlayedMove[]} game
 * @returns {Child[]}
 */
function createDepthStatus(model, { unjudged, deeper, deeper_limit: limit }, game) {
  const createText = (/** @type {string} */ text) => createHtml("span", {}, text);
  if (model.progress.review) {
    return [createText("Judging earlier moves…"), createProgress(model.progress.review)];
  }
  if (unjudged === 0) return [];
  const nextMove = deeper && game[deeper.from];
  if (!deeper || !nextMove) return [createText(describeReviewLimit(limit))];
  const title = formatMoveTitle(model, nextMove);
  const progress = getDeepReviewProgress();
  if (progress) {
    const stopButton = createButton({ "data-action": "stopDeepReview" }, "Stop");
    return [createText(title), createProgress(progress), stopButton];
  }
  return [
    createText(`${title} would take about ${formatDuration(deeper.cost.seconds)}.`),
    createButton({ "data-action": "startDeepReview" }, "Go deeper"),
  ];
}

/**
 * Creates the status that replaces a review that is hidden, has failed or is pending.
 * @param {ViewModel} model
 * @returns {Child[]}
 */
function createPlaceholder({ study, review, progress }) {
  if (!study.showHints) {
    const text = "Hints are off, so the review gives nothing away.";
    return [createHtml("span", {}, text), createButton({ "data-action": "hints" }, "Show it")];
  }
  if (review instanceof ApiError) {
    const text = `No review: ${review.message}.`;
    return [createHtml("span", {}, text), createButton({ "data-action": "retry" }, "Try again")];
  }
  return [
    createHtml("span", { class: "spinner" }),
    createHtml("span", {}, "Judging the moves…"),
    createProgress(progress.review),
  ];
}

/** @param {ViewModel} model */
export function renderReview(model) {
  const { start, tree, showHints, showReview } = model.study;
  const review = showHints ? getValue(model.review) : undefined;
  setVisible("review", showReview);
  for (const id of ["review-body", "review-move"]) setVisible(id, review);
  if (!review) {
    for (const id of ["review-summary", "review-move", "mistakes", "graph"]) renderInto(id);
    return renderInto("review-state", ...createPlaceholder(model));
  }
  const game = replayMoves(start, tree.mainPath);
  const mistakes = game.filter(({ move }) => review.moves[move - 1]?.loss);
  renderInto("review-summary", formatSummary(model, review, { game, mistakes }));
  renderInto("review-move", describeNextMove(model, review, game));
  renderInto("mistakes", ...mistakes.map((mistake) => createMistakeItem(model, review, mistake)));
  renderInto("review-state", ...createDepthStatus(model, review, game));
  const cursorPly = countSharedMoves(getPlayedPath(tree), tree.mainPath);
  renderGraph(model, review, { mistakes, cursorPly });
}
