// Formats and parses Boxbase's position text. The server parses all other notations.

import { formatSize, MAX_SIDE_LENGTH } from "./grid.js";
import {
  countOwned,
  createEmptyPosition,
  isLegalSequence,
  isTaken,
  listTakenBoxes,
  parsePlayer,
} from "./position.js";

/** @import {Owner, Position, Score} from "./position.js" */

const SIZE = /(?<rows>[1-9]\d?)x(?<columns>[1-9]\d?)(@(?<penalty>-(\d\d?|100)))?/;
const FIELDS = /:(?<digits>[01]+)(:(?<a>\d+)-(?<b>\d+))?(:(?<mover>[AB]))?(:(?<owners>[ABX-]+))?/;
const POSITION = new RegExp(`^${SIZE.source}(${FIELDS.source})?$`);

/** @param {Position} position */
export function formatPosition({ size, penalty, drawn, owners, score, mover }) {
  const board = formatSize(size) + (penalty ? `@${penalty}` : "");
  if (!drawn.includes(true) && mover === "A") return board;
  // The owners field is redundant if one player owns every taken box.
  const distinctOwners = new Set(owners.filter(Boolean));
  const scoreImpliesOwners = score && !distinctOwners.has("X") && (score.A === 0 || score.B === 0);
  const fields = [
    board,
    drawn.map(Number).join(""),
    score && `${score.A}-${score.B}`,
    mover,
    distinctOwners.size > 0 && !scoreImpliesOwners && owners.map((owner) => owner ?? "-").join(""),
  ];
  return fields.filter(Boolean).join(":");
}

/**
 * @param {Position} start
 * @param {number[]} moves
 */
export function formatGame(start, moves) {
  return formatPosition(start) + (moves.length ? `/${moves.join()}` : "");
}

/**
 * Sets the stated score and owners, and infers each from the other where it is unambiguous.
 * @param {Position} position
 * @param {Score | null} score
 * @param {string} letters The owners field, with one character for each box.
 * @returns {Position | null} Null if the score, the owners and the lines are inconsistent.
 */
function applyOwnership(position, score, letters) {
  /** @type {(Owner | null)[]} */
  const statedOwners = [...letters].map((letter) =>
    letter === "X" ? letter : parsePlayer(letter),
  );
  const areOwnedBoxesTaken = statedOwners.every((owner, box) => !owner || isTaken(position, box));
  if (statedOwners.length !== position.owners.length || !areOwnedBoxesTaken) return null;

  const ownedCounts = { A: countOwned(statedOwners, "A"), B: countOwned(statedOwners, "B") };
  const unownedBoxes = listTakenBoxes(position).filter((box) => !statedOwners[box]);
  if (!score)
    return { ...position, owners: statedOwners, score: unownedBoxes.length ? null : ownedCounts };
  const unassigned = { A: score.A - ownedCounts.A, B: score.B - ownedCounts.B };
  if (unassigned.A < 0 || unassigned.B < 0 || unassigned.A + unassigned.B !== unownedBoxes.length)
    return null;
  const inferredOwner = (unassigned.B === 0 && "A") || (unassigned.A === 0 && "B") || null;
  const owners = statedOwners.map((owner, box) =>
    unownedBoxes.includes(box) ? inferredOwner : owner,
  );
  return { ...position, owners, score };
}

/**
 * @param {string} text
 * @returns {Position | null}
 */
export function parsePosition(text) {
  const parts = POSITION.exec(text)?.groups;
  if (!parts) return null;
  const size = { rows: Number(parts.rows), columns: Number(parts.columns) };
  if (Math.max(size.rows, size.columns) > MAX_SIDE_LENGTH) return null;
  const empty = createEmptyPosition(size, Number(parts.penalty ?? 0));
  if (!parts.digits) return empty;
  if (parts.digits.length !== empty.drawn.length) return null;

  const drawn = [...parts.digits].map((digit) => digit === "1");
  const mover = parsePlayer(parts.mover) ?? (drawn.includes(true) ? null : "A");
  const score = parts.a ? { A: Number(parts.a), B: Number(parts.b) } : null;
  const letters = parts.owners ?? "-".repeat(empty.owners.length);
  return applyOwnership({ ...empty, drawn, mover }, score, letters);
}

/**
 * @param {string} text Line indices separated by commas or spaces.
 * @returns {number[]} An invalid token becomes NaN, which is never a legal move.
 */
export function parseMoves(text) {
  const tokens = text.split(/[, ]/).filter(Boolean);
  return tokens.map((token) => (/^\d+$/.test(token) ? Number(token) : Number.NaN));
}

/**
 * @param {string} text
 * @returns {{start: Position, moves: number[]} | null}
 */
export function parseGame(text) {
  const [startText = "", ...rest] = text.split("/");
  const start = parsePosition(startText);
  const moves = parseMoves(rest.join("/"));
  return start && isLegalSequence(start, moves) ? { start, moves } : null;
}
