// The display names of players, lines and moves.

import { getOpponent } from "../rules/position.js";
import { capitalize, formatList } from "./format.js";

/** @import {PlayedMove, Player} from "../rules/position.js" */
/** @import {Ending, Side} from "../server/types.js" */
/** @import {ViewModel} from "./view-model.js" */

/** A sentence lists at most this many lines by name. */
const MAX_NAMED_LINES = 4;

/**
 * Returns the player's colour if the record has colours, and otherwise `A` or `B`.
 * @param {ViewModel} model
 * @param {Player} player
 */
export function getSideName({ study }, player) {
  return capitalize(study.colours?.[player] ?? player);
}

/**
 * @param {ViewModel} model
 * @param {Player} player
 */
export function getSideInitial(model, player) {
  return getSideName(model, player).charAt(0);
}

/**
 * @param {ViewModel} model
 * @param {Player} player
 */
export function getPlayerName(model, player) {
  const name = model.study.names[player];
  // A one-letter name would be confused with a side: some records name the red player "B".
  return name && name.length > 1 ? name : getSideName(model, player);
}

/**
 * Returns the names of the mover and the opponent in `model.hints.position`.
 * @param {ViewModel} model
 * @returns {Record<Side, string>}
 */
export function getRoleNames(model) {
  const { mover } = model.hints.position;
  if (!mover) return { mover: "the player to move", opponent: "the opponent", neither: "neither" };
  return {
    mover: getPlayerName(model, mover),
    opponent: getPlayerName(model, getOpponent(mover)),
    neither: "neither",
  };
}

/**
 * Returns the name of `line` in the selected notation, for use in a list.
 * @param {ViewModel} model
 * @param {number} line
 */
export function getLineLabel({ notation }, line) {
  return notation?.lines[line] ?? String(line);
}

/**
 * Returns the name of `line` in the selected notation, for use in a sentence.
 * @param {ViewModel} model
 * @param {number} line
 */
export function getLineName(model, line) {
  const label = getLineLabel(model, line);
  return label === String(line) ? `line ${label}` : label;
}

/**
 * Capitalizes a phrase that starts a sentence, except a line name such as `b5`.
 * @param {string} phrase A result of `getLineName` or `formatAlternatives`.
 */
export function capitalizeLinePhrase(phrase) {
  return phrase.replace(/^(line|any) /, capitalize);
}

/**
 * Formats `lines` as alternatives: by name if there are few, and otherwise by their count.
 * @param {ViewModel} model
 * @param {number[]} lines
 */
export function formatAlternatives(model, lines) {
  if (lines.length > MAX_NAMED_LINES) return `any of ${lines.length} lines`;
  const names = lines.map((line, index) => (index ? getLineLabel : getLineName)(model, line));
  return formatList(names, "disjunction");
}

/**
 * Returns the unit in which the selected notation numbers a game.
 * @param {ViewModel} model
 */
export function getCountingUnit({ notation }) {
  return notation?.counts_turns ? "turn" : "move";
}

/**
 * @param {ViewModel} model
 * @param {PlayedMove} playedMove
 */
export function getMoveNumber(model, playedMove) {
  return playedMove[getCountingUnit(model)];
}

/**
 * Returns the players' term for drawing `line`, or an empty string until the explanation arrives.
 * @param {ViewModel} model
 * @param {number} line
 */
export function getMoveKind({ hints }, line) {
  const name = hints.explanation?.moves.find((move) => move.line === line)?.name ?? "";
  return name
    .replace("-handout", " handout")
    .replace("opens-", "opens a ")
    .replace("long-", "long ");
}

/**
 * Describes an ending, for example as "Ann resigned".
 * @param {ViewModel} model
 * @param {Ending} ending
 */
export function describeEnding(model, { winner, reason }) {
  const verbs = new Map([
    ["forfeit", "forfeited"],
    ["resignation", "resigned"],
  ]);
  const loser = getPlayerName(model, getOpponent(winner));
  return `${loser} ${verbs.get(reason) ?? "resigned or forfeited"}`;
}
