// An immutable tree of moves, with two paths through it: the game, and the one being viewed.
//
// A variation is a path that ends at a leaf or at a node with an ending. Each path other than the
// game's is called a side line. Only `deleteCurrentSideLine` removes a node or an ending.

/** @import {Ending} from "../server/types.js" */

/** The lines drawn from the root to a node. @typedef {number[]} Path */
/**
 * @typedef {object} GameNode
 * @property {boolean} isGuess Whether the move to this node was an inexact move of the computer.
 * @property {Ending | null} ending A resignation or forfeit at this node.
 * @property {Record<number, GameNode>} children Keyed by line, and so iterated in ascending order.
 */
/**
 * @typedef {object} GameTree
 * @property {GameNode} root
 * @property {Path} mainPath The game. Side lines may continue past its end.
 * @property {Path} currentPath The game or a side line. Undo and Redo move along it.
 * @property {number} ply How many moves of `currentPath` are on the board.
 */

/** @type {GameNode} */
const EMPTY_NODE = { isGuess: false, ending: null, children: {} };

/**
 * Returns the length of the longest common prefix of two paths.
 * @param {Path} first
 * @param {Path} second
 */
export function countSharedMoves(first, second) {
  const index = first.findIndex((line, index) => line !== second[index]);
  return index < 0 ? first.length : index;
}

/**
 * @param {Path} path
 * @param {Path} prefix
 */
export function hasPrefix(path, prefix) {
  return countSharedMoves(prefix, path) === prefix.length;
}

/**
 * @param {Path} first
 * @param {Path} second
 */
export function isSamePath(first, second) {
  return first.length === second.length && hasPrefix(first, second);
}

/**
 * Returns the node at `path`, or an empty node if the tree does not contain `path`.
 * @param {GameTree} tree
 * @param {Path} path
 */
export function getNode({ root }, path) {
  return path.reduce((node, line) => node.children[line] ?? EMPTY_NODE, root);
}

/**
 * Sets `changes` on the node at `path`, and creates any missing nodes along `path`.
 * @param {GameTree} tree
 * @param {Path} path
 * @param {Partial<GameNode>} changes
 * @returns {GameTree}
 */
export function updateNode(tree, path, changes) {
  /** @type {(node: GameNode, depth: number) => GameNode} */
  const copyNode = (node, depth) => {
    const line = path[depth];
    if (line === undefined) return { ...node, ...changes };
    const child = copyNode(node.children[line] ?? EMPTY_NODE, depth + 1);
    return { ...node, children: { ...node.children, [line]: child } };
  };
  return { ...tree, root: copyNode(tree.root, 0) };
}

/**
 * Creates a tree that contains one game and shows its last position.
 * @param {Path} mainPath
 * @param {Ending | null} ending
 * @returns {GameTree}
 */
export function createTree(mainPath, ending = null) {
  const tree = { root: EMPTY_NODE, mainPath, currentPath: mainPath, ply: mainPath.length };
  return updateNode(tree, mainPath, { ending });
}

/**
 * Lists every node in preorder.
 * @param {GameTree} tree
 */
export function listNodes({ root }) {
  /** @type {{path: Path, node: GameNode}[]} */
  const entries = [];
  /** @type {(node: GameNode, path: Path) => void} */
  const visitNode = (node, path) => {
    entries.push({ path, node });
    for (const [line, child] of Object.entries(node.children)) {
      visitNode(child, [...path, Number(line)]);
    }
  };
  visitNode(root, []);
  return entries;
}

/**
 * Lists the side lines by the move at which they leave the game, and then in preorder.
 * @param {GameTree} tree
 * @returns {Path[]}
 */
export function listSideLines(tree) {
  const getFork = (/** @type {Path} */ path) => countSharedMoves(path, tree.mainPath);
  return listNodes(tree)
    .filter(({ node }) => node.ending || Object.keys(node.children).length === 0)
    .map(({ path }) => path)
    .filter((path) => !isSamePath(path, tree.mainPath))
    .sort((first, second) => getFork(first) - getFork(second));
}

/**
 * Returns the variation that continues `path` by default: the game, or else the first side line.
 * @param {GameTree} tree
 * @param {Path} path A path that the tree contains.
 */
export function findContinuation(tree, path) {
  if (hasPrefix(tree.mainPath, path)) return tree.mainPath;
  return listSideLines(tree).find((sideLine) => hasPrefix(sideLine, path)) ?? path;
}

/**
 * Returns the moves that are on the board.
 * @param {GameTree} tree
 */
export function getPlayedPath({ currentPath, ply }) {
  return currentPath.slice(0, ply);
}

/** @param {GameTree} tree */
export function isAtEnd({ currentPath, ply }) {
  return ply === currentPath.length;
}

/** @param {GameTree} tree */
export function isFollowingSideLine({ currentPath, mainPath }) {
  return !isSamePath(currentPath, mainPath);
}

/**
 * Returns whether the position on the board occurs in the game.
 * @param {GameTree} tree
 */
export function isOnMainPath(tree) {
  return hasPrefix(tree.mainPath, getPlayedPath(tree));
}

/**
 * Returns the ending at the position on the board, if the game or the current path ends there.
 * @param {GameTree} tree
 */
export function getCurrentEnding(tree) {
  const path = getPlayedPath(tree);
  return isAtEnd(tree) || isSamePath(path, tree.mainPath) ? getNode(tree, path).ending : null;
}

/**
 * Adds `path` to the tree and shows its last position. Keeps the current path if it contains `path`.
 * @param {GameTree} tree
 * @param {Path} path
 * @returns {GameTree}
 */
export function selectPath(tree, path) {
  const extended = updateNode(tree, path, {});
  const isContained = hasPrefix(tree.currentPath, path);
  const currentPath = isContained ? tree.currentPath : findContinuation(extended, path);
  return { ...extended, currentPath, ply: path.length };
}

/**
 * Plays `line` from the position on the board. At the end of a game that has no ending, the move is
 * appended to the game if `canExtendGame` is true. Any other new move starts a side line.
 * @param {GameTree} tree
 * @param {number} line
 * @param {{isGuess: boolean, canExtendGame: boolean}} options
 */
export function addMove(tree, line, { isGuess, canExtendGame }) {
  const parentPath = getPlayedPath(tree);
  const path = [...parentPath, line];
  const extendsGame =
    canExtendGame && isSamePath(parentPath, tree.mainPath) && !getNode(tree, parentPath).ending;
  const mainPath = extendsGame ? path : tree.mainPath;
  return selectPath({ ...updateNode(tree, path, { isGuess }), mainPath }, path);
}

/**
 * Follows the game again, from the last position that it shares with the board.
 * @param {GameTree} tree
 * @returns {GameTree}
 */
export function selectMainPath(tree) {
  const ply = countSharedMoves(getPlayedPath(tree), tree.mainPath);
  return { ...tree, currentPath: tree.mainPath, ply };
}

/**
 * Removes the moves and the ending that belong only to the current side line.
 * @param {GameTree} tree
 * @returns {GameTree}
 */
export function deleteCurrentSideLine(tree) {
  const { currentPath, mainPath } = tree;
  if (!isFollowingSideLine(tree)) return tree;
  const sharedCount = [mainPath, ...listSideLines(tree)]
    .filter((path) => !isSamePath(path, currentPath))
    .reduce((count, path) => Math.max(count, countSharedMoves(path, currentPath)), 0);
  const forkPath = currentPath.slice(0, sharedCount);
  const firstOwnLine = currentPath[sharedCount];
  if (firstOwnLine === undefined)
    return selectMainPath(updateNode(tree, forkPath, { ending: null }));
  const { [firstOwnLine]: _deleted, ...children } = getNode(tree, forkPath).children;
  return selectMainPath(updateNode(tree, forkPath, { children }));
}
