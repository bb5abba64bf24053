// The edits of the position editor. A draft is computed by replaying edits on an initial position.
//
// Edits apply to a canvas of the maximum board size, and the draft is its top left region. Shrinking
// the board or erasing a side of a box therefore hides lines and owners without discarding them.

import { countLines, findBox, findLine, getCell, getSegment, MAX_SIDE_LENGTH } from "./grid.js";
import { countOwned, createEmptyPosition, isTaken, parsePlayer } from "./position.js";
import { parsePosition } from "./text.js";

/** @import {Size} from "./grid.js" */
/** @import {Position} from "./position.js" */

/**
 * One edit. `line` and `box` toggle the element with index `value`. `rows`, `columns`, `penalty` and
 * `mover` set that property. `position` replaces everything with the position text in `value`.
 * @typedef {{kind: string, value: string}} Edit
 */
/** @typedef {{size: Size, canvas: Position}} EditorState */

export const MIN_PENALTY = -100;
const CANVAS_SIZE = { rows: MAX_SIDE_LENGTH, columns: MAX_SIDE_LENGTH };

/**
 * Gives an owner to exactly the taken boxes, and recomputes the score from the owners.
 * Boxes without an owner go to B until B's stated score is reached, and then to A.
 * @param {Position} position
 * @returns {Position}
 */
function assignOwners(position) {
  let unassignedToB = (position.score?.B ?? 0) - countOwned(position.owners, "B");
  const owners = position.owners.map((owner, box) => {
    if (!isTaken(position, box)) return null;
    return owner ?? (unassignedToB-- > 0 ? "B" : "A");
  });
  return { ...position, owners, score: { A: countOwned(owners, "A"), B: countOwned(owners, "B") } };
}

/**
 * Crops or pads `position` to `size`, anchored at the top left. The result has no score.
 * @param {Position} position
 * @param {Size} size
 * @returns {Position}
 */
function resizePosition(position, size) {
  const empty = createEmptyPosition(size, position.penalty);
  const drawn = empty.drawn.map((_, line) => {
    const sourceLine = findLine(position.size, getSegment(size, line));
    return sourceLine !== undefined && Boolean(position.drawn[sourceLine]);
  });
  const owners = empty.owners.map((_, box) => {
    const sourceBox = findBox(position.size, getCell(size, box));
    return sourceBox === undefined ? null : (position.owners[sourceBox] ?? null);
  });
  return { ...empty, drawn, owners, score: null, mover: position.mover };
}

/**
 * @param {Position} position
 * @returns {EditorState}
 */
function createEditorState(position) {
  return { size: position.size, canvas: resizePosition(assignOwners(position), CANVAS_SIZE) };
}

/**
 * Applies one edit. An invalid edit, which only a modified URL can contain, changes nothing.
 * @param {EditorState} state
 * @param {Edit} edit
 * @returns {EditorState}
 */
function applyEdit(state, { kind, value }) {
  const { size, canvas } = state;
  const number = Number(value);
  const isInRange = (/** @type {number} */ min, /** @type {number} */ max) =>
    Number.isInteger(number) && min <= number && number <= max;

  if (kind === "line" && isInRange(0, countLines(size) - 1)) {
    const line = findLine(CANVAS_SIZE, getSegment(size, number)) ?? 0;
    return { size, canvas: { ...canvas, drawn: canvas.drawn.with(line, !canvas.drawn[line]) } };
  }
  if (kind === "box" && isInRange(0, size.rows * size.columns - 1)) {
    const box = findBox(CANVAS_SIZE, getCell(size, number)) ?? 0;
    const owner = (canvas.owners[box] ?? "A") === "A" ? "B" : "A";
    return { size, canvas: { ...canvas, owners: canvas.owners.with(box, owner) } };
  }
  if ((kind === "rows" || kind === "columns") && isInRange(1, MAX_SIDE_LENGTH)) {
    return { size: { ...size, [kind]: number }, canvas };
  }
  if (kind === "penalty" && isInRange(MIN_PENALTY, 0)) {
    return { size, canvas: { ...canvas, penalty: number } };
  }
  if (kind === "mover") return { size, canvas: { ...canvas, mover: parsePlayer(value) } };
  const replacement = kind === "position" && parsePosition(value);
  return replacement ? createEditorState(replacement) : state;
}

/**
 * Returns the draft that results from applying `edits` to `initial`.
 * @param {Position} initial
 * @param {Edit[]} edits
 * @returns {Position}
 */
export function applyEdits(initial, edits) {
  const { size, canvas } = edits.reduce(applyEdit, createEditorState(initial));
  return assignOwners(resizePosition(canvas, size));
}
