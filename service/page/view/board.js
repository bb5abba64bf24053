// Renders the board as SVG. Each line keeps its element until the board's size changes.

import { getCell, getSegment } from "../rules/grid.js";
import { isOpen, listTakenBoxes, parsePlayer } from "../rules/position.js";
import { getPlayedPath, isOnMainPath } from "../state/game-tree.js";
import { session } from "../state/session.js";
import { describeLine } from "./caption.js";
import { createChainOverlays } from "./chains.js";
import { getHighlightedLine, hasCursor, setCursorTargets } from "./cursor.js";
import { createSvg, getElement, joinClasses, renderChildren } from "./dom.js";
import { formatSigned } from "./format.js";
import {
  BOX_SIZE,
  formatHitArea,
  formatTranslation,
  getBoxCenter,
  getLineCenter,
  HALF_BOX,
  MARGIN,
} from "./geometry.js";
import { getSideInitial, getSideName } from "./labels.js";
import { classifyValue, getMoveValue, getWilsonMark, listHardestMoves } from "./move-facts.js";

/** @import {Size} from "../rules/grid.js" */
/** @import {Notation} from "../server/types.js" */
/** @import {Point} from "./geometry.js" */
/** @import {ViewModel} from "./view-model.js" */

/** Width of the axis labels, in SVG units. */
const AXIS_WIDTH = 24;
/** Font size of a value in SVG units. It must match board.css. */
const VALUE_FONT_SIZE = 14;
/** Text is scaled up until a value is this many CSS pixels high. */
const MIN_FONT_PIXELS = 12.5;
/** Adjacent values overlap above this scale. */
const MAX_TEXT_SCALE = 2.05;
/** Above this scale Wilson's marks do not fit on the board, and appear only in the move list. */
const MAX_TEXT_SCALE_WITH_MARKS = 1.25;

const boardElement = getElement("board", SVGSVGElement);
/** The factor by which text is enlarged to stay legible at the board's current size. */
let textScale = 1;

/**
 * Returns the attributes of an element that the pointer or the keyboard can activate.
 * @param {Point} center
 * @param {string} label
 */
function getControlAttributes(center, label) {
  return { role: "button", tabindex: hasCursor(center) ? 0 : -1, "aria-label": label };
}

/**
 * @param {number} value
 * @param {string | null | undefined} wilsonMark
 */
function createValueLabel(value, wilsonMark) {
  const mark = textScale <= MAX_TEXT_SCALE_WITH_MARKS ? wilsonMark : null;
  const width = Math.max(36, 20 + 7 * `${formatSigned(value)}${mark ?? ""}`.length);
  return createSvg(
    "g",
    { class: "value" },
    createSvg("rect", { x: -width / 2, y: -11, width, height: 22, rx: 11 }),
    createSvg("text", {}, formatSigned(value), mark && createSvg("tspan", { class: "mark" }, mark)),
  );
}

/**
 * Returns the CSS classes for the state of `line` in the game.
 * @param {ViewModel} model
 * @param {number} line
 */
function getLineClasses({ study, position }, line) {
  const { tree, setup, showReview, showHints } = study;
  if (!isOpen(position, line)) {
    const isLatest = !setup && getPlayedPath(tree).at(-1) === line;
    return joinClasses("drawn", position.drawnBy[line], isLatest && "latest");
  }
  const isPlayedNext =
    showReview && showHints && isOnMainPath(tree) && tree.mainPath[tree.ply] === line;
  return joinClasses(
    "open",
    !setup && position.mover,
    !setup && isPlayedNext && "played",
    session.premoves.includes(line) && "premove",
    getHighlightedLine() === line && "highlighted",
  );
}

/**
 * @param {ViewModel} model
 * @param {number} line
 * @param {number[]} hardestMoves
 */
function createLine(model, line, hardestMoves) {
  const { position, study, hints } = model;
  const { horizontal, row, column } = getSegment(position.size, line);
  const center = getLineCenter(position.size, line);
  const isLineOpen = isOpen(position, line);
  const value = isLineOpen ? getMoveValue(hints, line) : undefined;
  const coordinates = `${horizontal ? "horizontal" : "vertical"}, row ${row}, column ${column}`;
  const endpoints = horizontal ? { x1: -HALF_BOX, x2: HALF_BOX } : { y1: -HALF_BOX, y2: HALF_BOX };
  const isInteractive = isLineOpen || study.setup;
  return createSvg(
    "g",
    {
      "data-line": line,
      class: joinClasses(
        "line",
        getLineClasses(model, line),
        value !== undefined && classifyValue(hints, value),
        isLineOpen && hardestMoves.includes(line) && "hardest",
      ),
      transform: formatTranslation(center),
      // A drawn line stays focusable, so that it keeps the focus until `renderBoard` moves it.
      tabindex: -1,
      ...(isInteractive &&
        getControlAttributes(center, `${describeLine(model, line)} · ${coordinates}`)),
      "aria-pressed": study.setup && String(!isLineOpen),
    },
    createSvg("polygon", { points: formatHitArea(position.size, center) }),
    createSvg("line", { class: "highlight", ...endpoints }),
    createSvg("line", { class: "stroke", ...endpoints }),
    value !== undefined && createValueLabel(value, getWilsonMark(hints, line)),
  );
}

/**
 * @param {ViewModel} model
 * @param {number} box A taken box.
 */
function createBox(model, box) {
  const { size, owners } = model.position;
  const owner = parsePlayer(owners[box]);
  const center = getBoxCenter(size, box);
  const { row, column } = getCell(size, box);
  const ownerName = owner ? getSideName(model, owner) : "nobody";
  const label = `Box of ${ownerName} · row ${row}, column ${column}`;
  return createSvg(
    "g",
    {
      "data-box": box,
      class: joinClasses("box", owner),
      transform: formatTranslation(center),
      ...(model.study.setup && getControlAttributes(center, label)),
    },
    createSvg("rect", { x: -41, y: -41, width: 82, height: 82, rx: 9 }),
    owner && createSvg("text", {}, getSideInitial(model, owner)),
    // The focus indicator.
    createSvg("circle", { r: 27 }),
  );
}

/** @param {Size} size */
function createDots({ rows, columns }) {
  const dotGrid = { rows: rows + 1, columns: columns + 1 };
  return Array.from({ length: dotGrid.rows * dotGrid.columns }, (_, index) => {
    const { row, column } = getCell(dotGrid, index);
    return createSvg("circle", { cx: column * BOX_SIZE, cy: row * BOX_SIZE, r: 6.5 });
  });
}

/**
 * @param {Size} size
 * @param {Notation["axes"]} axes
 */
function createAxisLabels(size, { rows, columns }) {
  const offset = MARGIN + AXIS_WIDTH / 2 - 2;
  const bottom = size.rows * BOX_SIZE + offset;
  const createLabel = (/** @type {string} */ name, /** @type {Point} */ point) =>
    createSvg("g", { transform: formatTranslation(point) }, createSvg("text", {}, name));
  return [
    ...rows.map((name, index) => createLabel(name, { x: -offset, y: index * HALF_BOX })),
    ...columns.map((name, index) => createLabel(name, { x: index * HALF_BOX, y: bottom })),
  ];
}

/**
 * Fits the view box to the board, and updates `textScale` for the resulting size on the screen.
 * @param {Size} size
 * @param {number} axisWidth In SVG units. 0 if there are no axis labels.
 */
function updateViewBox({ rows, columns }, axisWidth) {
  const width = columns * BOX_SIZE + 2 * MARGIN + axisWidth;
  const height = rows * BOX_SIZE + 2 * MARGIN + axisWidth;
  boardElement.setAttribute("viewBox", `${-MARGIN - axisWidth} ${-MARGIN} ${width} ${height}`);
  boardElement.style.setProperty("--columns", String(columns));
  const fontPixels = VALUE_FONT_SIZE * (boardElement.getScreenCTM()?.a || 1);
  textScale = Math.min(MAX_TEXT_SCALE, Math.max(1, MIN_FONT_PIXELS / fontPixels));
  boardElement.style.setProperty("--text-scale", textScale.toFixed(2));
}

/** @param {ViewModel} model */
export function renderBoard(model) {
  const { position, study, hints, notation } = model;
  const { size } = position;
  const lines = [...position.drawn.keys()];
  const boxes = listTakenBoxes(position);
  const interactiveLines = study.setup ? lines : lines.filter((line) => isOpen(position, line));
  setCursorTargets([
    ...interactiveLines.map((line) => getLineCenter(size, line)),
    ...(study.setup ? boxes : []).map((box) => getBoxCenter(size, box)),
  ]);

  // The first notation names lines by index, and so has no coordinates to label.
  const axes = notation === model.notations[0] ? undefined : notation?.axes;
  const axisLabels = axes ? createAxisLabels(size, axes) : [];
  const overlays = hints.explanation ? createChainOverlays(size, hints.explanation) : [];
  const hardestMoves = listHardestMoves(hints);
  const hadFocus = boardElement.contains(document.activeElement);
  updateViewBox(size, axes ? AXIS_WIDTH : 0);
  renderChildren(
    boardElement,
    createSvg("g", { class: "axes", "aria-hidden": true }, ...axisLabels),
    createSvg("g", { "aria-hidden": true }, ...overlays),
    createSvg("g", {}, ...lines.map((line) => createLine(model, line, hardestMoves))),
    createSvg("g", {}, ...boxes.map((box) => createBox(model, box))),
    createSvg("g", { class: "dots" }, ...createDots(size)),
  );
  const tabStop = boardElement.querySelector('[tabindex="0"]');
  if (hadFocus && tabStop instanceof SVGElement) tabStop.focus({ preventScroll: true });
}
