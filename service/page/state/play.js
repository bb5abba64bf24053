// User actions within a game: playing moves, navigating the tree, and reviewing.

import { isOpen, isOver, replayMoves } from "../rules/position.js";
import * as api from "../server/api.js";
import { ApiError, getValue, isOutOfReach } from "../server/request.js";
import { resumeComputer } from "./computer.js";
import { getPlayedPath, listSideLines, selectPath } from "./game-tree.js";
import {
  analyses,
  answers,
  chooseBestMove,
  getAnswerFromReview,
  reviews,
  selectReview,
} from "./query-results.js";
import { abortTask, navigate, replaceStudy, session, startTask, updateSession } from "./session.js";
import {
  formatMainGame,
  formatPlayedMoves,
  getPosition,
  isComputersTurn,
  playMove,
  playUserMove,
} from "./study.js";

/** @import {RequestOptions} from "../server/request.js" */
/** @import {GameTree} from "./game-tree.js" */
/** @import {Study} from "./study.js" */

/**
 * Plays `line`. During the computer's turn, toggles `line` as a premove instead.
 * @param {Study} study
 * @param {number} line
 */
export function playLine(study, line) {
  if (!isOpen(getPosition(study), line)) return;
  if (!isComputersTurn(study)) return navigate(playUserMove(study, line), { isPlaying: true });
  const others = session.premoves.filter((premove) => premove !== line);
  abortTask();
  updateSession({ premoves: session.premoves.includes(line) ? others : [...others, line] });
  resumeComputer();
}

/**
 * Returns the best move that the page currently explains, or a guess if the position is out of reach.
 * @param {Study} study
 * @param {RequestOptions<unknown>} options
 */
async function findBestMove(study, options) {
  const game = formatPlayedMoves(study);
  const answer =
    answers.get(game) ?? getAnswerFromReview(study) ?? (await answers.load(game, options));
  if (!(answer instanceof ApiError)) {
    return { move: chooseBestMove(answer, analyses.get(game)), exact: true };
  }
  return isOutOfReach(answer) ? api.fetchGuess(game, options) : answer;
}

/** @param {Study} study */
export function playBestMove(study) {
  if (isOver(getPosition(study))) return;
  if (isComputersTurn(study)) return resumeComputer();
  startTask("Finding a move…", async (options) => {
    const decision = await findBestMove(study, options);
    options.signal.throwIfAborted();
    if (decision instanceof ApiError) {
      return updateSession({ notice: `No move: ${decision.message}.` });
    }
    navigate(playUserMove(session.study ?? study, decision.move, decision), { isPlaying: true });
  });
}

/**
 * Returns the moves of optimal play to the end of the game, starting with the explained move.
 * @param {Study} study
 * @param {RequestOptions<unknown>} options
 */
async function findBestLine(study, options) {
  const game = formatPlayedMoves(study);
  const answer = await answers.load(game, options);
  if (answer instanceof ApiError) return answer;
  // The analysis chooses among equal moves, so it must arrive before the first move is fixed.
  const analysis = answer.best.length > 1 ? await analyses.load(game, options) : undefined;
  const firstMove = chooseBestMove(answer, analysis);
  const rest = await api.fetchBestLine(formatPlayedMoves(playMove(study, firstMove)), options);
  return rest instanceof ApiError ? rest : [firstMove, ...rest.moves.map(({ line }) => line)];
}

/**
 * Adds optimal play to the tree as the current path, and shows its first move.
 * @param {Study} study
 */
export function showBestLine(study) {
  if (isOver(getPosition(study))) return;
  startTask("Finding a best line…", async (options) => {
    const moves = await findBestLine(study, options);
    if (moves instanceof ApiError) {
      const cause = isOutOfReach(moves) ? "this position is out of reach" : moves.message;
      return updateSession({ notice: `No best line: ${cause}.` });
    }
    // The computer may have moved, or a setting may have changed, since the task started.
    const latest = session.study ?? study;
    const tree = selectPath(latest.tree, [...getPlayedPath(study.tree), ...moves]);
    showTree(latest, { ...tree, ply: study.tree.ply + 1 });
  });
}

/**
 * @param {Study} study
 * @param {GameTree} tree
 */
export function showTree(study, tree) {
  navigate({ ...study, tree });
}

/**
 * Shows the position after `ply` moves of the current path.
 * @param {Study} study
 * @param {number} ply
 */
export function seekPly(study, ply) {
  if (ply !== study.tree.ply) showTree(study, { ...study.tree, ply });
}

/**
 * Lists the plies at which Undo and Redo stop. Outside a review they skip the computer's turns.
 * @param {Study} study
 */
function listStepTargets({ start, tree, computer, showReview }) {
  const moves = replayMoves(start, tree.currentPath);
  const userMoves = moves.filter(({ player }) => !computer || showReview || player !== computer);
  return [...userMoves.map(({ move }) => move - 1), moves.length];
}

/** @param {Study} study */
export function undoMove(study) {
  seekPly(study, listStepTargets(study).findLast((ply) => ply < study.tree.ply) ?? 0);
}

/** @param {Study} study */
export function redoMove(study) {
  seekPly(study, listStepTargets(study).find((ply) => ply > study.tree.ply) ?? study.tree.ply);
}

/**
 * Follows a variation, and shows the position after `ply` of its moves.
 * @param {Study} study
 * @param {{ply: number, sideLineIndex?: number}} target Without an index, the variation is the game.
 */
export function selectVariation(study, { ply, sideLineIndex = -1 }) {
  const currentPath = listSideLines(study.tree)[sideLineIndex] ?? study.tree.mainPath;
  showTree(study, { ...study.tree, currentPath, ply });
}

/** @param {Study} study */
export function closeReview(study) {
  navigate({ ...study, showReview: false });
}

/**
 * Shows `game` with its review open. When the review is complete, shows the position before the
 * decisive move, unless the user has acted since or hints are off.
 * @param {Study} game
 */
export function openReview(game) {
  const study = { ...game, showReview: game.tree.mainPath.length > 0 };
  navigate(study);
  if (!study.showReview || !study.showHints) return;
  selectReview(study);
  const seekDecisiveMove = async (/** @type {RequestOptions<unknown>} */ options) => {
    const review = getValue(await reviews.load(formatMainGame(study), options));
    const ply = review?.decisive ?? review?.moves.findIndex((move) => move.loss) ?? -1;
    const latest = session.study ?? study;
    if (ply < 0 || !latest.showHints) return;
    replaceStudy({ ...latest, tree: { ...latest.tree, currentPath: latest.tree.mainPath, ply } });
  };
  startTask("Reviewing the game…", seekDecisiveMove, () => closeReview(session.study ?? study));
}
