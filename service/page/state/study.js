// The study: the immutable value that holds all persistent state. The URL stores it, and the page is
// rendered from it.

import { applyMove, isOver } from "../rules/position.js";
import { applyEdits } from "../rules/setup.js";
import { formatGame } from "../rules/text.js";
import { addMove, createTree, getNode, getPlayedPath, isOnMainPath } from "./game-tree.js";

/** @import {Player, Position} from "../rules/position.js" */
/** @import {Edit} from "../rules/setup.js" */
/** @import {GameTree} from "./game-tree.js" */

/**
 * The history of the position editor, which starts from the position on the board.
 * @typedef {object} Setup
 * @property {Edit[]} edits
 * @property {number} appliedCount The later edits have been undone, and can be redone.
 */

/**
 * @typedef {object} Study
 * @property {Position} start
 * @property {GameTree} tree
 * @property {Record<Player, string | null>} names
 * @property {Record<Player, string> | null} colours
 * @property {boolean} isRecord Whether the game was imported. New moves never extend such a game.
 * @property {string | null} notation The name of the notation for moves. Null selects Boxbase's.
 * @property {Player | null} computer The side that the computer plays.
 * @property {boolean} showHints
 * @property {boolean} showReview New moves do not extend the game while it is being reviewed.
 * @property {Setup | null} setup Null unless the position editor is open.
 */

/**
 * @param {Position} start
 * @param {Partial<Study>} overrides
 * @returns {Study}
 */
export function createStudy(start, overrides = {}) {
  return {
    start,
    tree: createTree([]),
    names: { A: null, B: null },
    colours: null,
    isRecord: false,
    notation: null,
    computer: null,
    showHints: true,
    showReview: false,
    setup: null,
    ...overrides,
  };
}

/**
 * Returns the position after the played moves, without the edits of the position editor.
 * @param {Study} study
 */
export function getPosition({ start, tree }) {
  return getPlayedPath(tree).reduce(applyMove, start);
}

/**
 * Returns the position that the board displays: the editor's draft, or else `getPosition(study)`.
 * @param {Study} study
 */
export function getDisplayedPosition(study) {
  const { setup } = study;
  const position = getPosition(study);
  return setup ? applyEdits(position, setup.edits.slice(0, setup.appliedCount)) : position;
}

/**
 * Formats the start and the played moves as position text.
 * @param {Study} study
 */
export function formatPlayedMoves({ start, tree }) {
  return formatGame(start, getPlayedPath(tree));
}

/**
 * Formats the start and all moves of the game as position text.
 * @param {Study} study
 */
export function formatMainGame({ start, tree }) {
  return formatGame(start, tree.mainPath);
}

/** @param {Study} study */
export function isComputersTurn(study) {
  if (!study.computer || study.setup) return false;
  const position = getPosition(study);
  return position.mover === study.computer && !isOver(position);
}

/** @param {Study} study */
function canExtendGame({ isRecord, showReview }) {
  return !isRecord && !showReview;
}

/**
 * @param {Study} study
 * @param {number} line An open line.
 * @param {{exact?: boolean}} origin `exact` is false for a guess of the computer.
 * @returns {Study}
 */
export function playMove(study, line, { exact = true } = {}) {
  const options = { isGuess: !exact, canExtendGame: canExtendGame(study) };
  return { ...study, tree: addMove(study.tree, line, options) };
}

/**
 * Plays a move of the user. In an unfinished game against the computer, a different move after Undo
 * is a takeback: the game continues with it, and the undone moves become a side line.
 * @param {Study} study
 * @param {number} line An open line.
 * @param {{exact?: boolean}} [origin]
 * @returns {Study}
 */
export function playUserMove(study, line, origin) {
  const { start, tree, computer } = study;
  const isFinished =
    getNode(tree, tree.mainPath).ending || isOver(tree.mainPath.reduce(applyMove, start));
  const leavesGame = isOnMainPath(tree) && tree.mainPath[tree.ply] !== line;
  const isTakeback = computer && canExtendGame(study) && !isFinished && leavesGame;
  const mainPath = isTakeback ? getPlayedPath(tree) : tree.mainPath;
  return playMove({ ...study, tree: { ...tree, mainPath } }, line, origin);
}

/**
 * Makes the current path the game. The previous game remains in the tree.
 * @param {Study} study
 * @returns {Study}
 */
export function promoteCurrentPath(study) {
  const mainPath = study.tree.currentPath;
  const showReview = study.showReview && mainPath.length > 0;
  return { ...study, showReview, tree: { ...study.tree, mainPath } };
}
