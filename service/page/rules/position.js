// Immutable positions and the rules of the game. Moves are applied locally, without a request.

import { countLines, getAdjacentBoxes, getBoxSides } from "./grid.js";

/** @import {Size} from "./grid.js" */

/** @typedef {"A" | "B"} Player */
/** @typedef {Record<Player, number>} Score */
/** A box owned by `X` scores for neither player. @typedef {Player | "X"} Owner */
/**
 * @typedef {object} Position
 * @property {Size} size
 * @property {number} penalty Points added to the score of the player who draws the last line.
 * @property {boolean[]} drawn Indexed by line.
 * @property {(Player | null)[]} drawnBy Indexed by line. Null if open or unknown.
 * @property {(Owner | null)[]} owners Indexed by box. Null if not taken or unknown.
 * @property {Score | null} score Null if unknown.
 * @property {Player | null} mover Null if unknown.
 */

/** @type {Player[]} */
export const PLAYERS = ["A", "B"];

/**
 * @param {unknown} text
 * @returns {Player | null}
 */
export function parsePlayer(text) {
  return text === "A" || text === "B" ? text : null;
}

/**
 * @param {Player} player
 * @returns {Player}
 */
export function getOpponent(player) {
  return player === "A" ? "B" : "A";
}

/**
 * @param {Size} size
 * @returns {Position}
 */
export function createEmptyPosition(size, penalty = 0) {
  return {
    size,
    penalty,
    drawn: Array(countLines(size)).fill(false),
    drawnBy: Array(countLines(size)).fill(null),
    owners: Array(size.rows * size.columns).fill(null),
    score: { A: 0, B: 0 },
    mover: "A",
  };
}

/**
 * @param {Position} position
 * @param {number} line
 */
export function isOpen({ drawn }, line) {
  return drawn[line] === false;
}

/**
 * @param {Position} position
 * @param {number} box
 */
export function isTaken({ size, drawn }, box) {
  return getBoxSides(size, box).every((line) => drawn[line]);
}

/** @param {Position} position */
export function listTakenBoxes(position) {
  return [...position.owners.keys()].filter((box) => isTaken(position, box));
}

/**
 * @param {(Owner | null)[]} owners
 * @param {Owner} owner
 */
export function countOwned(owners, owner) {
  return owners.filter((boxOwner) => boxOwner === owner).length;
}

/** @param {Position} position */
export function isOver({ drawn }) {
  return !drawn.includes(false);
}

/**
 * @param {Position} position
 * @param {number} line An open line.
 * @returns {number[]} The boxes that drawing `line` completes.
 */
export function listCompletedBoxes({ size, drawn }, line) {
  const isClosed = (/** @type {number} */ side) => drawn[side] || side === line;
  return getAdjacentBoxes(size, line).filter((box) => getBoxSides(size, box).every(isClosed));
}

/**
 * @param {Position} position
 * @param {number} line An open line.
 * @returns {Position}
 */
export function applyMove(position, line) {
  const completed = listCompletedBoxes(position, line);
  const { score, mover } = position;
  const drawn = position.drawn.with(line, true);
  const next = { ...position, drawn, drawnBy: position.drawnBy.with(line, mover) };
  if (completed.length === 0) return { ...next, mover: mover && getOpponent(mover) };
  return {
    ...next,
    owners: position.owners.map((owner, box) => (completed.includes(box) ? mover : owner)),
    score: score && mover && { ...score, [mover]: score[mover] + completed.length },
  };
}

/**
 * Returns whether `moves` are distinct lines that are all open in `position`.
 * @param {Position} position
 * @param {number[]} moves
 */
export function isLegalSequence(position, moves) {
  return new Set(moves).size === moves.length && moves.every((line) => isOpen(position, line));
}

/**
 * A move with its context. `move` and `turn` count from 1, and a capture does not end the turn.
 * @typedef {{line: number, player: Player | null, move: number, turn: number}} PlayedMove
 */

/**
 * @param {Position} start
 * @param {number[]} moves
 * @returns {PlayedMove[]}
 */
export function replayMoves(start, moves) {
  let position = start;
  let turn = 1;
  return moves.map((line, index) => {
    const playedMove = { line, player: position.mover, move: index + 1, turn };
    if (listCompletedBoxes(position, line).length === 0) turn++;
    position = applyMove(position, line);
    return playedMove;
  });
}

/**
 * @param {Score} score
 * @returns {Player | "tie"}
 */
export function getWinner({ A, B }) {
  if (A === B) return "tie";
  return A > B ? "A" : "B";
}

/**
 * Returns the final score if the mover nets `value` from `position`.
 * Returns null if the score or the mover is unknown.
 * @param {Position} position
 * @param {number} value
 * @returns {Score | null}
 */
export function computeFinalScore(position, value) {
  const { score, mover } = position;
  if (!score || !mover) return null;
  const remainingPoints =
    position.owners.length - listTakenBoxes(position).length + position.penalty;
  const netGainOfA = mover === "A" ? value : -value;
  return {
    A: score.A + (remainingPoints + netGainOfA) / 2,
    B: score.B + (remainingPoints - netGainOfA) / 2,
  };
}
