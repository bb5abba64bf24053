// Converts between grid coordinates and the indices that position text gives to lines and boxes.

/** The dimensions of a board, in boxes. @typedef {{rows: number, columns: number}} Size */
/**
 * The coordinates of a line: its direction, and its left or upper dot. The top left dot is (0, 0).
 * @typedef {{horizontal: boolean, row: number, column: number}} Segment
 */
/** The coordinates of a box. @typedef {{row: number, column: number}} Cell */

/** Maximum number of rows or columns of boxes. */
export const MAX_SIDE_LENGTH = 12;

/** @param {Size} size */
export function formatSize({ rows, columns }) {
  return `${rows}x${columns}`;
}

/** @param {Size} size */
function countHorizontalLines({ rows, columns }) {
  return (rows + 1) * columns;
}

/** @param {Size} size */
export function countLines(size) {
  return countHorizontalLines(size) + size.rows * (size.columns + 1);
}

/**
 * @param {Size} size
 * @param {number} line
 * @returns {Segment}
 */
export function getSegment(size, line) {
  const horizontal = line < countHorizontalLines(size);
  const index = horizontal ? line : line - countHorizontalLines(size);
  const linesPerRow = horizontal ? size.columns : size.columns + 1;
  return { horizontal, row: Math.floor(index / linesPerRow), column: index % linesPerRow };
}

/**
 * @param {Size} size
 * @param {Segment} segment
 * @returns {number | undefined} The line index, or undefined if `segment` is outside the board.
 */
export function findLine(size, { horizontal, row, column }) {
  const { rows, columns } = size;
  if (horizontal) return row <= rows && column < columns ? row * columns + column : undefined;
  if (row >= rows || column > columns) return undefined;
  return countHorizontalLines(size) + row * (columns + 1) + column;
}

/**
 * @param {Size} size
 * @param {number} box
 * @returns {Cell}
 */
export function getCell({ columns }, box) {
  return { row: Math.floor(box / columns), column: box % columns };
}

/**
 * @param {Size} size
 * @param {Cell} cell
 * @returns {number | undefined} The box index, or undefined if `cell` is outside the board.
 */
export function findBox({ rows, columns }, { row, column }) {
  const isInside = row >= 0 && row < rows && column >= 0 && column < columns;
  return isInside ? row * columns + column : undefined;
}

/**
 * @param {Size} size
 * @param {number} box
 * @returns {number[]} The top, bottom, left and right lines of `box`.
 */
export function getBoxSides(size, box) {
  const left = countHorizontalLines(size) + box + getCell(size, box).row;
  return [box, box + size.columns, left, left + 1];
}

/**
 * @param {Size} size
 * @param {number} line
 * @returns {number[]} The one or two boxes that have `line` as a side.
 */
export function getAdjacentBoxes(size, line) {
  const { horizontal, row, column } = getSegment(size, line);
  const previousCell = horizontal ? { row: row - 1, column } : { row, column: column - 1 };
  return [previousCell, { row, column }].flatMap((cell) => findBox(size, cell) ?? []);
}
