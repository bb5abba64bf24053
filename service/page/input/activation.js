// Maps an activated element to the line, box or move that its data attributes identify.

import { dispatchSelection } from "../state/actions.js";
import { getNumberAttribute } from "../view/dom.js";

/** @param {EventTarget | null} target */
export function activateElement(target) {
  dispatchSelection({
    line: getNumberAttribute(target, "line"),
    box: getNumberAttribute(target, "box"),
    ply: getNumberAttribute(target, "at"),
    sideLineIndex: getNumberAttribute(target, "side"),
  });
}
