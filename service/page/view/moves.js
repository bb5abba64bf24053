// Renders the list of legal moves, grouped by value and kind, best first.

import { getValue } from "../server/request.js";
import { describeReplies } from "./caption.js";
import { createButton, createHtml, joinClasses, renderInto, setVisible } from "./dom.js";
import { capitalize, formatCount, formatSigned } from "./format.js";
import { getLineLabel, getLineName, getMoveKind } from "./labels.js";
import { classifyValue, getReplyCounts, getWilsonMark, listHardestMoves } from "./move-facts.js";

/** @import {ViewModel} from "./view-model.js" */
/** @typedef {{line: number, value?: number}} ListedMove */

/**
 * @param {ViewModel} model
 * @param {number} line
 * @param {number[]} hardestMoves
 */
function createMoveButton(model, line, hardestMoves) {
  const mark = getWilsonMark(model.hints, line);
  const replyCounts = getReplyCounts(model.hints, line);
  return createButton(
    {
      "data-line": line,
      class: hardestMoves.includes(line) && "hardest",
      "aria-label": `Draw ${getLineName(model, line)}`,
      title: replyCounts && describeReplies(replyCounts),
    },
    getLineLabel(model, line),
    mark && createHtml("span", { class: "mark" }, mark),
  );
}

/**
 * @param {ViewModel} model
 * @param {ListedMove[]} moves Moves with the same value and kind.
 * @param {number[]} hardestMoves
 */
function createGroup(model, moves, hardestMoves) {
  const { line = 0, value } = moves[0] ?? {};
  const chipClass = joinClasses("chip", value !== undefined && classifyValue(model.hints, value));
  const buttons = moves.map((move) => createMoveButton(model, move.line, hardestMoves));
  return createHtml(
    "div",
    { class: "group" },
    createHtml("span", { class: chipClass }, value === undefined ? "?" : formatSigned(value)),
    createHtml(
      "span",
      {},
      capitalize(getMoveKind(model, line)) || formatCount(moves.length, "move"),
    ),
    createHtml("div", { class: "lines" }, ...buttons),
  );
}

/** @param {ViewModel} model */
export function renderMoves(model) {
  const { answer, explanation } = model.hints;
  const valuedMoves = getValue(answer)?.moves ?? [];
  const unvaluedMoves = explanation?.moves.filter(
    ({ line }) => !valuedMoves.some((move) => move.line === line),
  );
  /** @type {ListedMove[]} */
  const moves = [...valuedMoves, ...(unvaluedMoves ?? [])];
  const groups = Map.groupBy(moves, ({ line, value }) => `${value} ${getMoveKind(model, line)}`);
  const hardestMoves = listHardestMoves(model.hints);
  renderInto(
    "moves",
    ...[...groups.values()].map((group) => createGroup(model, group, hardestMoves)),
  );
  setVisible("moves-card", moves.length);
}
