// Renders the two players with their colours and scores.

import { isOver, PLAYERS, replayMoves } from "../rules/position.js";
import { getNode, getPlayedPath } from "../state/game-tree.js";
import { createHtml, joinClasses, renderInto } from "./dom.js";
import { getPlayerName, getSideInitial } from "./labels.js";

/** @import {Player} from "../rules/position.js" */
/** @import {ViewModel} from "./view-model.js" */

/**
 * @param {ViewModel} model
 * @param {Player} player
 */
function getPlayerTitle(model, player) {
  const { computer, setup, names } = model.study;
  if (computer && !setup) return computer === player ? "Computer" : "You";
  const name = getPlayerName(model, player);
  const recordedName = names[player] ?? name;
  if (recordedName !== name) return `${name} “${recordedName}”`;
  return name === player ? `Player ${player}` : name;
}

/**
 * Returns whether the last move of `player` was a guess of the computer.
 * @param {ViewModel} model
 * @param {Player} player
 */
function hasGuessed({ study: { start, tree, setup } }, player) {
  const path = setup ? [] : getPlayedPath(tree);
  const lastMove = replayMoves(start, path).findLast((move) => move.player === player);
  return lastMove !== undefined && getNode(tree, path.slice(0, lastMove.move)).isGuess;
}

/**
 * @param {ViewModel} model
 * @param {Player} player
 */
function createPlayerCard(model, player) {
  const { position, computerState } = model;
  const isMover = position.mover === player && !isOver(position);
  const title = getPlayerTitle(model, player);
  const turnText = computerState === "thinking" ? "thinking…" : "to move";
  return createHtml(
    "div",
    { class: joinClasses("player", player, isMover && "moving") },
    createHtml("span", { class: "badge" }, getSideInitial(model, player)),
    createHtml(
      "div",
      { class: "identity" },
      createHtml("p", { class: "name", title }, title),
      isMover && createHtml("p", { class: "turn" }, turnText),
      !isMover && hasGuessed(model, player) && createHtml("p", { class: "inexact" }, "≈ not exact"),
    ),
    createHtml("span", { class: "score" }, String(position.score?.[player] ?? "?")),
  );
}

/** @param {ViewModel} model */
export function renderPlayers(model) {
  const { colours } = model.study;
  document.body.dataset.colourA = colours?.A ?? "";
  document.body.dataset.colourB = colours?.B ?? "";
  renderInto("players", ...PLAYERS.map((player) => createPlayerCard(model, player)));
}
