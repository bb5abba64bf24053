// Coordinates within the board's SVG element, in SVG units.

import { getCell, getSegment } from "../rules/grid.js";

/** @import {Size} from "../rules/grid.js" */
/** @typedef {{x: number, y: number}} Point */

export const BOX_SIZE = 100;
export const HALF_BOX = BOX_SIZE / 2;
/** The margin around the outer dots. */
export const MARGIN = 37;

/**
 * @param {Size} size
 * @param {number} line
 * @returns {Point}
 */
export function getLineCenter(size, line) {
  const { horizontal, row, column } = getSegment(size, line);
  return {
    x: column * BOX_SIZE + (horizontal ? HALF_BOX : 0),
    y: row * BOX_SIZE + (horizontal ? 0 : HALF_BOX),
  };
}

/**
 * @param {Size} size
 * @param {number} box
 * @returns {Point}
 */
export function getBoxCenter(size, box) {
  const { row, column } = getCell(size, box);
  return { x: column * BOX_SIZE + HALF_BOX, y: row * BOX_SIZE + HALF_BOX };
}

/** @param {Point} point */
export function formatTranslation({ x, y }) {
  return `translate(${x} ${y})`;
}

/**
 * Formats the polygon of points that are nearer to a line than to any other, relative to the line's
 * `center`. The polygon is clipped to the margin.
 * @param {Size} size
 * @param {Point} center
 */
export function formatHitArea({ rows, columns }, { x, y }) {
  const left = x === 0 ? MARGIN : HALF_BOX;
  const right = x === columns * BOX_SIZE ? MARGIN : HALF_BOX;
  const top = y === 0 ? MARGIN : HALF_BOX;
  const bottom = y === rows * BOX_SIZE ? MARGIN : HALF_BOX;
  return `${-left},0 0,${-top} ${right},0 0,${bottom}`;
}
