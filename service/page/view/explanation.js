// Renders the Why card: the best move, the chains, the fight for control and the first loony move.

import { ApiError, getValue } from "../server/request.js";
import { chooseBestMove } from "../state/query-results.js";
import { createButton, createHtml, renderInto, setVisible } from "./dom.js";
import { capitalize, formatCount, formatList } from "./format.js";
import {
  capitalizeLinePhrase,
  formatAlternatives,
  getLineName,
  getMoveKind,
  getPlayerName,
  getRoleNames,
} from "./labels.js";
import { getReplyCounts, getSearchResult, listHardestMoves } from "./move-facts.js";
import { createProgress } from "./progress.js";

/** @import {Analysis, Chain, Explanation} from "../server/types.js" */
/** @import {Child} from "./dom.js" */
/** @import {ViewModel} from "./view-model.js" */

const OUT_OF_REACH_TEXT = "Out of reach.";

/**
 * @param {ViewModel} model
 * @returns {Child[] | undefined}
 */
function describeBestMove(model) {
  const { analysis } = model.hints;
  const answer = getValue(model.hints.answer);
  if (!answer) return undefined;
  const line = chooseBestMove(answer, analysis);
  return [
    createHtml("strong", {}, capitalizeLinePhrase(getLineName(model, line))),
    `: ${getMoveKind(model, line)}. `,
    getValue(analysis)?.best?.reason,
  ];
}

/**
 * @param {ViewModel} model
 * @returns {Child[] | undefined}
 */
function describeHardestMoves(model) {
  const lines = listHardestMoves(model.hints);
  const counts = lines[0] !== undefined && getReplyCounts(model.hints, lines[0]);
  if (!counts) return undefined;
  const subject =
    lines.length === 1
      ? `${formatAlternatives(model, lines)} leaves`
      : `the ${lines.length} with a gold ring leave`;
  return [
    `Of the best moves, ${subject} the fewest correct replies: ${counts.best} of ${counts.total}.`,
  ];
}

/**
 * Counts the chains and loops by kind. An opened one is counted separately, because its boxes are
 * about to be captured and the long chain rule does not apply to it.
 * @param {Explanation} explanation
 */
function describeStructure({ chains, loops, joints }) {
  /** @type {[string, Chain[]][]} */
  const groups = [
    ["long chain", chains.filter(({ opened, long }) => !opened && long)],
    ["loop", loops.filter(({ opened }) => !opened)],
    ["short chain", chains.filter(({ opened, long }) => !opened && !long)],
    ["opened chain", chains.filter(({ opened }) => opened)],
    ["opened loop", loops.filter(({ opened }) => opened)],
  ];
  const phrases = groups.flatMap(([kind, members]) => {
    const lengths = members.map(({ length }) => length).sort((first, second) => second - first);
    return lengths.length ? `${formatCount(lengths.length, kind)} (${lengths.join(", ")})` : [];
  });
  if (phrases.length === 0) return "None yet.";
  if (joints.length > 0) phrases.push(formatCount(joints.length, "joint"));
  return `${formatList(phrases)}.`;
}

/**
 * @param {ViewModel} model
 * @param {Explanation} explanation
 */
function describeParity(model, { loony, long_chains_wanted: parities }) {
  const { mover, opponent } = getRoleNames(model);
  if (loony) {
    const choice = `may take every box on offer, or decline the last ones and make ${opponent} open the rest`;
    return `The position is loony: ${mover} ${choice}.`;
  }
  const moverGoal = `${capitalize(mover)} wants an ${parities.mover} number of long chains`;
  return `${moverGoal}, and ${opponent} an ${parities.opponent} one.`;
}

/**
 * Describes where Nimstring and the game for boxes disagree.
 * @param {ViewModel} model
 * @param {NonNullable<Analysis["comparison"]>} comparison
 */
function describeDisagreements(model, { agree, boxes_winner: boxesWinner, misleading }) {
  const sentences = [];
  if (!agree) {
    const winner = getRoleNames(model)[boxesWinner];
    sentences.push(
      boxesWinner === "neither" ? "Yet on boxes it is a tie." : `Yet ${winner} wins on boxes.`,
    );
  }
  if (misleading.length === 1) {
    const move = capitalizeLinePhrase(formatAlternatives(model, misleading));
    sentences.push(`${move} wins control but scores less than a best move.`);
  } else if (misleading.length > 1) {
    sentences.push(
      `${misleading.length} of the moves that win control score less than a best move.`,
    );
  }
  return sentences.map((sentence) => createHtml("p", { class: "warning" }, sentence));
}

/**
 * @param {ViewModel} model
 * @param {Analysis} analysis
 * @returns {Child[]}
 */
function describeNimstring(model, { control, nimstring, comparison }) {
  if ("error" in control) return [OUT_OF_REACH_TEXT];
  const winner = capitalize(getRoleNames(model)[control.winner]);
  const moves = control.winning.length ? ` with ${formatAlternatives(model, control.winning)}` : "";
  const { value, regions = [] } = getSearchResult(nimstring) ?? {};
  const sum = regions.length > 1 ? ` = ${regions.map((region) => region.value).join(" + ")}` : "";
  return [
    `${winner} wins the fight for control${moves}.`,
    value && ` The value is ${value}${sum}.`,
    ...(comparison ? describeDisagreements(model, comparison) : []),
  ];
}

/**
 * @param {ViewModel} model
 * @param {Analysis} analysis
 * @returns {Child[]}
 */
function describeFirstLoony(model, { first_loony: firstLoony }) {
  if ("error" in firstLoony) return [OUT_OF_REACH_TEXT];
  const { by, moves } = firstLoony;
  const player = by === "neither" ? "Neither player" : capitalize(getRoleNames(model)[by]);
  const legend = `v if ${getPlayerName(model, "A")} must, ^ if ${getPlayerName(model, "B")} must`;
  return [
    `${player} must make the first loony move.`,
    moves.some((move) => move.mark) &&
      createHtml("p", { class: "note-text" }, `Wilson's mark on a move: after it, ${legend}.`),
  ];
}

/**
 * Calls `describe` with the analysis, or describes why the analysis is missing.
 * @param {ViewModel} model
 * @param {(model: ViewModel, analysis: Analysis) => Child[]} describe
 * @returns {Child[]}
 */
function describeAnalysis(model, describe) {
  const { analysis } = model.hints;
  if (!analysis) return ["Searching…", createProgress(model.progress.analysis)];
  if (!(analysis instanceof ApiError)) return describe(model, analysis);
  return [
    `${capitalize(analysis.message)}. `,
    createButton({ "data-action": "retry" }, "Try again"),
  ];
}

/**
 * @param {string} title
 * @param {Child[] | undefined} content Undefined omits the entry.
 */
function createEntry(title, content) {
  return content ? [createHtml("dt", {}, title), createHtml("dd", {}, ...content)] : [];
}

/** @param {ViewModel} model */
export function renderExplanation(model) {
  const { explanation, analysis } = model.hints;
  setVisible("why-card", explanation);
  if (!explanation) return;
  renderInto(
    "why",
    ...createEntry("Best move", describeBestMove(model)),
    ...createEntry("Replies", describeHardestMoves(model)),
    ...createEntry("Chains", [describeStructure(explanation)]),
    ...createEntry("Parity", [describeParity(model, explanation)]),
    ...createEntry("Nimstring", describeAnalysis(model, describeNimstring)),
    ...createEntry("Loony", describeAnalysis(model, describeFirstLoony)),
  );
  const definitions = (getValue(analysis) ?? explanation).terms.map(({ term, meaning }) =>
    createHtml("li", {}, createHtml("dfn", {}, capitalize(term)), `: ${meaning}.`),
  );
  renderInto("terms", ...definitions);
}
