// Renders the score sheet, which has one row for the game and one for each side line.

import { replayMoves } from "../rules/position.js";
import { getValue } from "../server/request.js";
import {
  countSharedMoves,
  getNode,
  getPlayedPath,
  isFollowingSideLine,
  isSamePath,
  listSideLines,
} from "../state/game-tree.js";
import {
  createButton,
  createHtml,
  getElement,
  joinClasses,
  renderChildren,
  renderInto,
  setVisible,
} from "./dom.js";
import { describeEnding, getLineLabel, getMoveNumber } from "./labels.js";

/** @import {PlayedMove} from "../rules/position.js" */
/** @import {Path} from "../state/game-tree.js" */
/** @import {ViewModel} from "./view-model.js" */

/**
 * @typedef {object} Row
 * @property {Path} path
 * @property {number} firstPly The moves before this ply are displayed in earlier rows.
 * @property {number | null} sideLineIndex Null for the game.
 */

const sheetElement = getElement("sheet", HTMLElement);
/** The move that was last scrolled into view. @type {Element | null} */
let scrollTarget = null;

/**
 * @param {ViewModel} model
 * @param {Row} row
 * @param {PlayedMove} playedMove
 */
function createMoveButton(model, { path, sideLineIndex }, { move, line, player }) {
  const { tree, showHints } = model.study;
  const nodePath = path.slice(0, move);
  const { isGuess } = getNode(tree, nodePath);
  const isMistake =
    sideLineIndex === null && showHints && Boolean(getValue(model.review)?.moves[move - 1]?.loss);
  return createButton(
    {
      "data-at": move,
      "data-side": sideLineIndex,
      class: player,
      "aria-current": isSamePath(nodePath, getPlayedPath(tree)),
      title: (isGuess && "The computer's guess: not exact") || (isMistake && "A mistake"),
    },
    isGuess && "≈",
    getLineLabel(model, line),
    isMistake && "?",
  );
}

/**
 * @param {ViewModel} model
 * @param {Row} row
 */
function createRow(model, row) {
  const { start, tree } = model.study;
  const { path, firstPly, sideLineIndex } = row;
  const moves = replayMoves(start, path).slice(firstPly);
  const groups = [...Map.groupBy(moves, (move) => getMoveNumber(model, move))].map(
    ([number, groupMoves]) =>
      createHtml(
        "span",
        { class: "numbered" },
        createHtml("span", { class: "number" }, `${number}.`),
        ...groupMoves.map((move) => createMoveButton(model, row, move)),
      ),
  );
  const { ending } = getNode(tree, path);
  const endingAttributes = { "data-at": path.length, "data-side": sideLineIndex, class: "ending" };
  const rowClass = joinClasses(
    sideLineIndex === null ? "main-line" : "side-line",
    firstPly > countSharedMoves(path, tree.mainPath) && "nested",
    isSamePath(path, tree.currentPath) && "current",
  );
  return createHtml(
    "p",
    { class: rowClass },
    ...groups,
    path.length === 0 && !ending && createHtml("span", { class: "number" }, "No moves yet."),
    ending && createButton(endingAttributes, describeEnding(model, ending)),
  );
}

/** Scrolls the sheet to the current move, once each time that move changes. */
function scrollToCurrentMove() {
  const current = sheetElement.querySelector("[aria-current]");
  if (current === scrollTarget) return;
  scrollTarget = current;
  sheetElement.scrollTop =
    current instanceof HTMLElement ? current.offsetTop - sheetElement.clientHeight / 2 : 0;
}

/** @param {ViewModel} model */
export function renderScoreSheet(model) {
  const { tree } = model.study;
  const sideLines = listSideLines(tree);
  const sideRows = sideLines.map((path, sideLineIndex) => {
    // In the order of `listSideLines`, no earlier row shares more moves than these two.
    const earlierPaths = [tree.mainPath, sideLines[sideLineIndex - 1] ?? []];
    const firstPly = Math.max(...earlierPaths.map((other) => countSharedMoves(path, other)));
    return { path, firstPly, sideLineIndex };
  });
  const rows = [{ path: tree.mainPath, firstPly: 0, sideLineIndex: null }, ...sideRows];
  renderChildren(sheetElement, ...rows.map((row) => createRow(model, row)));
  setVisible("side-actions", isFollowingSideLine(tree));
  scrollToCurrentMove();

  const options = model.notations.map(({ name }) => createHtml("option", { value: name }, name));
  renderInto("notation", ...options);
  getElement("notation", HTMLSelectElement).value = model.notation?.name ?? "";
}
