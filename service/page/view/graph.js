// Renders the review's graph: the final margin under best play, after each move.

import { createSvg, getElement, joinClasses, renderChildren } from "./dom.js";
import { formatSigned } from "./format.js";
import { getSideInitial } from "./labels.js";

/** @import {PlayedMove, Player} from "../rules/position.js" */
/** @import {Review} from "../server/types.js" */
/** @import {ViewModel} from "./view-model.js" */

const graphElement = getElement("graph", SVGSVGElement);
/** Width of the axis labels on the left, in pixels. */
const AXIS_WIDTH = 44;
/** Padding for markers on the other three sides, in pixels. */
const PADDING = 9;
/** Width of the label over the unjudged moves, in pixels. */
const UNJUDGED_LABEL_WIDTH = 70;

/**
 * Returns the CSS classes of a mistake.
 * @param {Review} review
 * @param {PlayedMove} mistake
 */
export function getMistakeClasses({ moves, decisive }, { move, player }) {
  const { winner_before: winnerBefore, winner_after: winnerAfter } = moves[move - 1] ?? {};
  return joinClasses(
    "mistake",
    player,
    winnerBefore !== winnerAfter && "changes-winner",
    decisive === move - 1 && "decisive",
  );
}

/**
 * @param {ViewModel} model
 * @param {Review} review
 * @param {{mistakes: PlayedMove[], cursorPly: number}} markers
 */
export function renderGraph(model, review, { mistakes, cursorPly }) {
  const { moves, margins, unjudged } = review;
  const { width, height } = graphElement.getBoundingClientRect();
  const maxMargin = Math.max(1, ...margins.map((margin) => Math.abs(margin ?? 0)));
  const toX = (/** @type {number} */ ply) =>
    AXIS_WIDTH + (ply / moves.length) * (width - AXIS_WIDTH - PADDING);
  const toY = (/** @type {number} */ margin) =>
    height / 2 - (margin / maxMargin) * (height / 2 - PADDING);

  // The curve is a step function that changes halfway through each move.
  const vertices = margins.flatMap((margin, index) => {
    if (margin === null) return [];
    const plies = [Math.max(unjudged, index - 0.5), Math.min(moves.length, index + 0.5)];
    return plies.map((ply) => ({ ply, margin }));
  });
  const formatCurve = (/** @type {(margin: number) => number} */ clamp) =>
    vertices.map(({ ply, margin }) => `${toX(ply)},${toY(clamp(margin))}`).join(" ");
  const createArea = (/** @type {Player} */ player, /** @type {typeof Math.max} */ bound) => {
    const curve = formatCurve((margin) => bound(margin, 0));
    const points = `${toX(unjudged)},${toY(0)} ${curve} ${toX(moves.length)},${toY(0)}`;
    return createSvg("polygon", { class: `area ${player}`, points });
  };
  const createAxisLabel = (/** @type {Player} */ player, /** @type {number} */ margin) => {
    const text = `${getSideInitial(model, player)} ${formatSigned(maxMargin)}`;
    return createSvg("text", { class: player, y: toY(margin) }, text);
  };
  const createMarker = (/** @type {PlayedMove} */ mistake) =>
    createSvg("circle", {
      class: getMistakeClasses(review, mistake),
      cx: toX(mistake.move - 0.5),
      cy: toY(margins[mistake.move] ?? 0),
      r: review.decisive === mistake.move - 1 ? 6 : 3.5,
    });
  const unjudgedWidth = Math.max(0, toX(unjudged) - AXIS_WIDTH);
  const unjudgedLabel = { class: "note", x: AXIS_WIDTH + unjudgedWidth / 2, y: height / 4 };
  renderChildren(
    graphElement,
    createSvg("rect", { class: "unjudged", x: AXIS_WIDTH, width: unjudgedWidth, height, rx: 6 }),
    createAxisLabel("A", maxMargin),
    createSvg("text", { y: toY(0) }, "tie"),
    createAxisLabel("B", -maxMargin),
    unjudgedWidth > UNJUDGED_LABEL_WIDTH && createSvg("text", unjudgedLabel, "not judged"),
    createArea("A", Math.max),
    createArea("B", Math.min),
    createSvg("line", { class: "axis", x1: toX(0), x2: toX(moves.length), y1: toY(0), y2: toY(0) }),
    createSvg("polyline", { class: "curve", points: formatCurve((margin) => margin) }),
    createSvg("line", { class: "cursor", x1: toX(cursorPly), x2: toX(cursorPly), y2: height }),
    ...mistakes.map(createMarker),
  );
}

/**
 * Returns the pointer's position along the graph's horizontal axis, from 0 to 1.
 * @param {MouseEvent} event
 */
export function getGraphFraction({ clientX }) {
  const { left, width } = graphElement.getBoundingClientRect();
  return Math.min(1, Math.max(0, (clientX - left - AXIS_WIDTH) / (width - AXIS_WIDTH - PADDING)));
}
