// Converts a game tree to and from the URL parameters `at`, `then`, `sides`, `side`, `ending` and
// `inexact`. docs/explorer.md specifies them.

import { isLegalSequence, parsePlayer } from "../rules/position.js";
import { parseMoves } from "../rules/text.js";
import {
  addMove,
  countSharedMoves,
  findContinuation,
  getNode,
  getPlayedPath,
  hasPrefix,
  isSamePath,
  listNodes,
  listSideLines,
  updateNode,
} from "./game-tree.js";

/** @import {Ending} from "../server/types.js" */
/** @import {GameTree, Path} from "./game-tree.js" */
/** @import {Study} from "./study.js" */

const ENDING_REASONS = ["forfeit", "resignation"];

/** @param {Ending | null} ending */
function formatEnding(ending) {
  return ending ? `${ending.winner}:${ending.reason}` : "";
}

/**
 * @param {string} text `WINNER:REASON`
 * @returns {Ending | null}
 */
export function parseEnding(text) {
  const [side, reason = ""] = text.split(":");
  const winner = parsePlayer(side);
  return winner && { winner, reason: ENDING_REASONS.includes(reason) ? reason : "unstated" };
}

/**
 * Groups the nodes by `MOVE_NUMBER:LINE`. Each group is in preorder.
 * @param {GameTree} tree
 */
function groupNodesByMove(tree) {
  return Map.groupBy(listNodes(tree).slice(1), ({ path }) => `${path.length}:${path.at(-1)}`);
}

/**
 * Formats each guess as `MOVE_NUMBER:LINE`, which stands for all nodes of that group. If only some
 * of them are guesses, each has a third field: its index in the group, from 1.
 * @param {GameTree} tree
 */
function formatGuesses(tree) {
  const entries = [...groupNodesByMove(tree)].flatMap(([key, group]) => {
    if (group.every(({ node }) => node.isGuess)) return key;
    return group.flatMap(({ node }, index) => (node.isGuess ? `${key}:${index + 1}` : []));
  });
  return entries.join();
}

/**
 * Marks the guesses that `formatGuesses` has listed in `text`.
 * @param {GameTree} tree
 * @param {string} text
 */
function applyGuesses(tree, text) {
  const entries = new Set(text.split(","));
  const guesses = [...groupNodesByMove(tree)].flatMap(([key, group]) =>
    group.filter((_, index) => entries.has(key) || entries.has(`${key}:${index + 1}`)),
  );
  return guesses.reduce((marked, { path }) => updateNode(marked, path, { isGuess: true }), tree);
}

/**
 * @param {GameTree} tree
 * @returns {Record<string, string>} A parameter with its default value is an empty string.
 */
export function formatTreeParameters(tree) {
  const { mainPath, currentPath } = tree;
  const playedPath = getPlayedPath(tree);
  const playedFork = countSharedMoves(playedPath, mainPath);
  const formatSideLine = (/** @type {Path} */ path) => {
    const fork = countSharedMoves(path, mainPath);
    const ending = formatEnding(getNode(tree, path).ending);
    return `${fork}:${path.slice(fork)}${ending && `:${ending}`}`;
  };
  // `at` and `then` already specify a side line that is entirely on the board.
  const sideLines = listSideLines(tree).filter(
    (path) => !isSamePath(path, playedPath) || getNode(tree, path).ending,
  );
  const isDefaultPath = isSamePath(currentPath, findContinuation(tree, playedPath));
  const sideNumber = sideLines.findIndex((path) => isSamePath(path, currentPath)) + 1;
  return {
    at: isSamePath(playedPath, mainPath) ? "" : String(playedFork),
    // biome-ignore lint/suspicious/noThenProperty: the HTTP routes use the same parameter name
    then: playedPath.slice(playedFork).join(),
    sides: sideLines.map(formatSideLine).join("/"),
    side: isDefaultPath ? "" : String(sideNumber),
    ending: formatEnding(getNode(tree, mainPath).ending),
    inexact: formatGuesses(tree),
  };
}

/**
 * Adds the side lines, the current path and the guesses in `query` to the game of `study`.
 * @param {URLSearchParams} query
 * @param {Study} study A study whose tree contains only the game.
 * @returns {GameTree | null} Null if a move is illegal or an index is out of range.
 */
export function parseTreeParameters(query, { start, tree: gameTree }) {
  const { mainPath } = gameTree;
  /** Returns the first `fork` moves of the game followed by `moves`, or null if that is illegal. */
  const parsePath = (fork = "", moves = "") => {
    const path = [...mainPath.slice(0, Number(fork)), ...parseMoves(moves)];
    const isValidFork = /^\d+$/.test(fork) && Number(fork) <= mainPath.length;
    return isValidFork && isLegalSequence(start, path) ? path : null;
  };
  const playedPath = parsePath(query.get("at") ?? String(mainPath.length), query.get("then") ?? "");
  if (!playedPath) return null;

  let tree = gameTree;
  if (!query.has("at")) {
    for (const line of playedPath.slice(mainPath.length)) {
      tree = addMove(tree, line, { isGuess: false, canExtendGame: true });
    }
  }
  tree = updateNode(tree, playedPath, {});

  /** @type {Path[]} */
  const sideLines = [];
  for (const text of query.get("sides")?.split("/") ?? []) {
    const [fork, moves, ...endingFields] = text.split(":");
    const path = parsePath(fork, moves);
    if (!path) return null;
    const ending = parseEnding(endingFields.join(":"));
    tree = updateNode(tree, path, ending ? { ending } : {});
    sideLines.push(path);
  }

  const side = query.get("side");
  const currentPath = side ? sideLines[Number(side) - 1] : findContinuation(tree, playedPath);
  if (!currentPath || !hasPrefix(currentPath, playedPath)) return null;
  return applyGuesses({ ...tree, currentPath, ply: playedPath.length }, query.get("inexact") ?? "");
}
