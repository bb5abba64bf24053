// The view model: all the state that one render reads.

import { getComputerState } from "../state/computer.js";
import { queryResults } from "../state/query-results.js";
import { getDisplayedPosition } from "../state/study.js";

/** @import {Position} from "../rules/position.js" */
/** @import {Notation} from "../server/types.js" */
/** @import {QueryResults} from "../state/query-results.js" */
/** @import {Study} from "../state/study.js" */

/**
 * @typedef {object} LocalState
 * @property {Study} study
 * @property {Position} position The position on the board. `hints.position` may briefly lag it.
 * @property {ReturnType<typeof getComputerState>} computerState
 * @property {Notation | undefined} notation The selected notation, once the server has sent it.
 */
/** @typedef {LocalState & QueryResults} ViewModel */

/**
 * @param {Study} study
 * @returns {ViewModel}
 */
export function buildViewModel(study) {
  const position = getDisplayedPosition(study);
  const computerState = getComputerState(study);
  const results = queryResults(study, {
    position,
    isComputerThinking: computerState === "thinking",
  });
  const notation = results.notations.find(({ name }) => name === study.notation);
  return { ...results, study, position, computerState, notation: notation ?? results.notations[0] };
}
