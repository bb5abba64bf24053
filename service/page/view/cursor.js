// The keyboard cursor on the board, and the line that is highlighted by hover or focus.

import { requestRender } from "../render-scheduler.js";
import { BOX_SIZE, HALF_BOX } from "./geometry.js";

/** @import {Point} from "./geometry.js" */

/** @type {Point} */
let cursor = { x: HALF_BOX, y: 0 };
/** The centers of the lines and boxes that the cursor can move to. @type {Point[]} */
let targets = [];
/** @type {number | undefined} */
let highlightedLine;

/**
 * Moves the cursor to the target with the lowest finite cost, if there is one.
 * @param {(offset: Point) => number} computeCost Takes the target's offset from the cursor.
 */
function moveToBestTarget(computeCost) {
  const costs = targets.map(({ x, y }) => computeCost({ x: x - cursor.x, y: y - cursor.y }));
  const minCost = Math.min(...costs);
  if (Number.isFinite(minCost)) cursor = targets[costs.indexOf(minCost)] ?? cursor;
}

/**
 * Replaces the targets, and moves the cursor to the nearest one.
 * @param {Point[]} points
 */
export function setCursorTargets(points) {
  targets = points;
  moveToBestTarget(({ x, y }) => Math.hypot(x, y));
}

/** @param {Point} point */
export function hasCursor({ x, y }) {
  return x === cursor.x && y === cursor.y;
}

/** @param {Point} direction A unit vector along one axis. */
export function moveCursor(direction) {
  const normal = { x: Math.abs(direction.y), y: Math.abs(direction.x) };
  // An alternating sideways bias makes repeated presses zigzag along one row or column of boxes.
  const bias = (cursor.x * normal.x + cursor.y * normal.y) % BOX_SIZE === 0 ? 1 : -1;
  moveToBestTarget(({ x, y }) => {
    const isAhead = x * direction.x + y * direction.y > 0;
    return isAhead ? Math.hypot(x - bias * normal.x, y - bias * normal.y) : Infinity;
  });
  requestRender();
}

export function getHighlightedLine() {
  return highlightedLine;
}

/** @param {number | undefined} line */
export function highlightLine(line) {
  if (line === highlightedLine) return;
  highlightedLine = line;
  requestRender();
}
