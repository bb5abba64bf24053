// Creates the SVG overlays that mark chains, loops and joints on the board.

import { createSvg, joinClasses } from "./dom.js";
import { formatTranslation, getBoxCenter } from "./geometry.js";

/** @import {Size} from "../rules/grid.js" */
/** @import {Chain, Explanation} from "../server/types.js" */

/**
 * Creates a thick path through the boxes of a chain or loop. A long one is labelled with its length.
 * @param {Size} size
 * @param {Chain} chain
 * @param {{isLoop: boolean}} options
 */
function createChainPath(size, { boxes, joints, long, opened, length }, { isLoop }) {
  const centers = [...boxes, ...(isLoop ? joints : [])].map((box) => getBoxCenter(size, box));
  const [first = { x: 0, y: 0 }] = centers;
  // Repeating the first point makes a one-box chain a zero-length line, which renders as a disc.
  const points = [first, ...centers].map(({ x, y }) => `${x},${y}`).join(" ");
  const label = createSvg("text", {}, String(length));
  return createSvg(
    "g",
    { class: joinClasses("chain", isLoop && "loop", !long && "short") },
    createSvg(isLoop && !opened ? "polygon" : "polyline", { points }),
    long && createSvg("g", { transform: formatTranslation(first) }, label),
  );
}

/**
 * @param {Size} size
 * @param {Explanation} explanation
 */
export function createChainOverlays(size, { chains, loops, joints }) {
  const paths = [
    ...chains.map((chain) => createChainPath(size, chain, { isLoop: false })),
    ...loops.map((loop) => createChainPath(size, loop, { isLoop: true })),
  ];
  const createJointMarker = (/** @type {number} */ box) =>
    createSvg("path", {
      class: "joint",
      d: "M-7 0L0-7L7 0L0 7Z",
      transform: formatTranslation(getBoxCenter(size, box)),
    });
  // Until a chain exists every box is a joint, so markers would carry no information.
  return paths.length ? [...paths, ...joints.map(createJointMarker)] : [];
}
