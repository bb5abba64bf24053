// Renders the verdict card: the result under best play, or the reason why it is not available.

import { computeFinalScore, getWinner, isOver } from "../rules/position.js";
import { ApiError } from "../server/request.js";
import { getSolveStatus, SOLVE_TIMEOUT_MS } from "../state/computer.js";
import { getCurrentEnding } from "../state/game-tree.js";
import { createButton, createHtml, getElement, joinClasses, renderChildren } from "./dom.js";
import { capitalize, formatBytes, formatDuration, formatSigned } from "./format.js";
import { describeEnding, getPlayerName, getRoleNames } from "./labels.js";
import { createProgress } from "./progress.js";

/** @import {Player, Score} from "../rules/position.js" */
/** @import {Answer, Progress} from "../server/types.js" */
/** @import {ViewModel} from "./view-model.js" */

/**
 * @typedef {object} Verdict
 * @property {string} overline The label above the headline.
 * @property {string} headline
 * @property {string} [points] The score at the end of the headline. It is never wrapped.
 * @property {string} detail
 * @property {string} [source] Where an exact value came from, or why there is none.
 * @property {Player | "unknown" | "waiting"} [variant] The CSS class that colours the card.
 * @property {Progress<unknown>} [progress]
 * @property {Record<string, string>} [actions] Button labels by action name.
 */

const RETRY_ACTIONS = { retry: "Try again" };

/**
 * @param {ViewModel} model
 * @param {Player} winner
 */
function describeWinner(model, winner) {
  const { computer } = model.study;
  if (!computer) return `${getPlayerName(model, winner)} wins`;
  return computer === winner ? "Computer wins" : "You win";
}

/**
 * @param {ViewModel} model
 * @param {Score} score
 * @returns {Pick<Verdict, "headline" | "points" | "variant">}
 */
function describeScore(model, score) {
  const high = Math.max(score.A, score.B);
  const low = Math.min(score.A, score.B);
  const points = low < 0 ? `${high} to ${low}`.replaceAll("-", "−") : `${high}–${low}`;
  const winner = getWinner(score);
  if (winner === "tie") return { headline: "Tied", points };
  return { headline: describeWinner(model, winner), points, variant: winner };
}

/** @param {ViewModel} model */
function describePenalty({ position: { penalty } }) {
  return penalty ? ` The last move scores ${formatSigned(penalty)}.` : "";
}

/**
 * @param {ViewModel} model
 * @returns {Verdict}
 */
function describeFinishedGame(model) {
  // The last line always captures a box, so the player who drew it is still the mover.
  const score = computeFinalScore(model.position, model.position.penalty);
  return {
    overline: "Game over",
    detail: `Every line is drawn.${describePenalty(model)}`,
    ...(score ? describeScore(model, score) : { headline: "No score" }),
  };
}

/** @param {ApiError["details"]} details */
function describeExceededBudget({ cost, budget }) {
  if (cost && budget && cost.seconds > budget.seconds) {
    return `A solve would take ${formatDuration(cost.seconds)}, and this server allows ${formatDuration(budget.seconds)}.`;
  }
  if (cost && budget && cost.memory > budget.memory) {
    return `A solve would need ${formatBytes(cost.memory)}, and this server allows ${formatBytes(budget.memory)}.`;
  }
  return "It is larger than this server solves.";
}

/**
 * @param {ApiError} error
 * @returns {Verdict}
 */
function describeAnswerError({ code, message, details }) {
  /** @type {Pick<Verdict, "variant" | "overline">} */
  const common = { variant: "unknown", overline: "No value" };
  if (code !== "out_of_reach") {
    const detail = `${capitalize(message)}.`;
    return { ...common, headline: "No answer", detail, actions: RETRY_ACTIONS };
  }
  const detail = "Play on: exact values appear once fewer lines are open.";
  return { ...common, headline: "Out of reach", detail, source: describeExceededBudget(details) };
}

/** @param {Answer} answer */
function describeSource({ source }) {
  if (source === null) return "Exact, from the review";
  return source === "solved" ? "Exact, solved on demand" : `Exact, from ${source}`;
}

/**
 * @param {ViewModel} model
 * @param {Answer} answer
 * @returns {Verdict}
 */
function describeAnswer(model, answer) {
  const { position } = model.hints;
  const { value, best } = answer;
  const moveCount = position.drawn.filter((isDrawn) => !isDrawn).length;
  const mover = capitalize(getRoleNames(model).mover);
  const valueText =
    value === 0 ? "The rest is split evenly." : `${mover} nets ${formatSigned(value)} from here.`;
  const bestCountText =
    best.length === moveCount
      ? "All moves are equal."
      : `${best.length} of ${moveCount} moves ${best.length === 1 ? "is" : "are"} best.`;
  const score = computeFinalScore(position, value);
  const gainText =
    value === 0 ? "Even" : `Mover ${value > 0 ? "gains" : "loses"} ${Math.abs(value)}`;
  return {
    overline: score ? "With best play" : "With best play · score or mover not given",
    ...(score ? describeScore(model, score) : { headline: gainText }),
    detail: `${valueText} ${bestCountText}${describePenalty(model)}`,
    source: describeSource(answer),
  };
}

/**
 * @param {"thinking" | ApiError} state
 * @returns {Verdict}
 */
function describeComputerTurn(state) {
  const overline = "The computer's turn";
  if (state instanceof ApiError) {
    const detail = `${capitalize(state.message)}.`;
    return { variant: "unknown", overline, headline: "No move", detail, actions: RETRY_ACTIONS };
  }
  /** @type {Omit<Verdict, "detail">} */
  const common = { variant: "waiting", overline, headline: "Thinking…" };
  const solve = getSolveStatus();
  if (!solve) return { ...common, detail: "A line that you click now is played after its turn." };
  const timeoutText = ` It guesses if that takes over ${formatDuration(SOLVE_TIMEOUT_MS / 1000)}.`;
  return {
    ...common,
    detail: `It is solving the position.${solve.hasTimeout ? timeoutText : ""}`,
    progress: solve.progress,
    actions: {
      abortSolve: "Move now",
      ...(solve.hasTimeout && { clearSolveTimeout: "Wait for the exact move" }),
    },
  };
}

/**
 * @param {ViewModel} model
 * @returns {Verdict}
 */
function buildVerdict(model) {
  const { study, position, computerState, hints } = model;
  const ending = getCurrentEnding(study.tree);
  if (ending) {
    const headline = describeWinner(model, ending.winner);
    const detail = `${describeEnding(model, ending)}.`;
    return { overline: "Game over", headline, detail, variant: ending.winner };
  }
  if (isOver(position)) return describeFinishedGame(model);
  if (computerState === "thinking" || computerState instanceof ApiError) {
    return describeComputerTurn(computerState);
  }
  if (!study.showHints) {
    const isUsersTurn = study.computer && computerState === "idle";
    const headline =
      position.mover && !isUsersTurn
        ? `${getPlayerName(model, position.mover)} to move`
        : "Your move";
    return { overline: "Hints are off", headline, detail: "Find the best move yourself." };
  }
  if (hints.answer instanceof ApiError) return describeAnswerError(hints.answer);
  if (hints.answer) return describeAnswer(model, hints.answer);
  return {
    variant: "waiting",
    overline: "With best play",
    headline: "Solving…",
    detail: "You need not wait: the board takes moves meanwhile.",
    progress: model.progress.answer,
  };
}

/** @param {ViewModel} model */
export function renderVerdict(model) {
  const { overline, headline, points, detail, source, variant, progress, actions } =
    buildVerdict(model);
  const buttons = Object.entries(actions ?? {}).map(([name, label]) =>
    createButton({ "data-action": name }, label),
  );
  const card = getElement("verdict", HTMLElement);
  card.className = joinClasses("card verdict", variant);
  renderChildren(
    card,
    createHtml("p", { class: "overline" }, overline),
    createHtml(
      "p",
      { class: "headline" },
      headline,
      points && " ",
      points && createHtml("span", { class: "points" }, points),
    ),
    createHtml("p", { class: "detail" }, detail),
    source && createHtml("p", { class: "source" }, source),
    createProgress(progress),
    actions && createHtml("div", { class: "row" }, ...buttons),
  );
}
