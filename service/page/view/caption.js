// Renders the caption under the board. It describes the highlighted line, or else the last move.

import { isOpen, replayMoves } from "../rules/position.js";
import { ApiError, getValue } from "../server/request.js";
import { getNode, getPlayedPath, isFollowingSideLine } from "../state/game-tree.js";
import { getHighlightedLine } from "./cursor.js";
import { createHtml, renderInto, setVisible } from "./dom.js";
import { capitalize, formatCount, formatSigned } from "./format.js";
import { capitalizeLinePhrase, getLineName, getMoveKind, getPlayerName } from "./labels.js";
import { getMoveValue, getReplyCounts, getSearchResult } from "./move-facts.js";

/** @import {Child} from "./dom.js" */
/** @import {ViewModel} from "./view-model.js" */

/** @param {{best: number, total: number}} counts */
export function describeReplies({ best, total }) {
  return `${best} of ${formatCount(total, "reply", "replies")} ${best === 1 ? "is" : "are"} correct`;
}

/**
 * Describes `line` by its name, its value, its kind, its Nimstring value and its replies.
 * @param {ViewModel} model
 * @param {number} line
 */
export function describeLine(model, line) {
  const { hints } = model;
  const value = getMoveValue(hints, line);
  const isBest = getValue(hints.answer)?.best.includes(line);
  const nimstring = getSearchResult(getValue(hints.analysis)?.nimstring);
  const nimber = nimstring?.moves.find((move) => move.line === line)?.value;
  const replyCounts = getReplyCounts(hints, line);
  const facts = [
    capitalizeLinePhrase(getLineName(model, line)),
    value !== undefined && formatSigned(value) + (isBest ? ", best" : ""),
    getMoveKind(model, line),
    nimber && `Nimstring ${nimber}`,
    replyCounts && describeReplies(replyCounts),
  ];
  return facts.filter(Boolean).join(" · ");
}

/**
 * @param {ViewModel} model
 * @returns {Child[]}
 */
function describeLastMove(model) {
  const { start, tree, computer, setup } = model.study;
  if (setup) return ["Click a line to draw or erase it, and a box to change its owner."];
  const path = getPlayedPath(tree);
  const lastMove = replayMoves(start, path).at(-1);
  if (!lastMove) return ["Click a line to draw it."];
  const { player, line } = lastMove;
  const { isGuess } = getNode(tree, path);
  const playerName =
    player && (player === computer ? "the computer" : getPlayerName(model, player));
  const lineName = getLineName(model, line);
  return [
    playerName ? `${capitalize(playerName)} drew ${lineName}` : `The last move was ${lineName}`,
    isGuess && " ",
    isGuess && createHtml("span", { class: "inexact" }, "≈ not exact"),
  ];
}

/** @param {ViewModel} model */
export function renderCaption(model) {
  const { study, position, computerState } = model;
  const line = getHighlightedLine();
  const hasHighlight = line !== undefined && isOpen(position, line) && !study.setup;
  renderInto("pointed", hasHighlight && describeLine(model, line));
  renderInto("last-move", ...describeLastMove(model));
  setVisible("return", isFollowingSideLine(study.tree) && !study.setup);
  setVisible("resume", computerState === "paused" || computerState instanceof ApiError);
}
