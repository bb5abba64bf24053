// Types of the response fields that the page uses. /docs describes every field.

/** @import {Player} from "../rules/position.js" */

/** @typedef {Player | "tie"} Winner */
/** @typedef {"mover" | "opponent" | "neither"} Side */
/** `memory` is in bytes. @typedef {{seconds: number, memory: number}} Cost */
/**
 * @typedef {object} ErrorBody
 * @property {string} code
 * @property {string} error
 * @property {Cost} [cost] The estimate for a solve that is out of reach.
 * @property {Cost} [budget]
 * @property {"board" | "format"} [needs] The parameter that would resolve an ambiguous text.
 * @property {string[]} [choices] The valid values of that parameter.
 */
/**
 * The body of a 202 response.
 * @template T
 * @typedef {object} Progress
 * @property {"running" | "waiting"} state
 * @property {number} progress The completed fraction of the current solve, from 0 to 1.
 * @property {T} [partial] The part of the result that is known so far.
 */

/** @typedef {{winner: Player, reason: string}} Ending */
/**
 * @typedef {object} GameRecord
 * @property {string} game Position text.
 * @property {(string | null)[]} names The names of A and B.
 * @property {string[] | null} colours The colours of A and B.
 * @property {Ending | null} ending
 * @property {string} naming
 */
/**
 * @typedef {object} Notation
 * @property {string} name
 * @property {string[]} lines
 * @property {boolean} counts_turns
 * @property {{columns: string[], rows: string[]}} axes Labels at every half box, from the first dot.
 */

/** @typedef {{line: number, value: number}} MoveValue */
/**
 * @typedef {object} Answer
 * @property {number} value
 * @property {number[]} best
 * @property {MoveValue[]} moves Sorted by descending value.
 * @property {string | null} source Null if the page derived the answer from a review.
 */
/** @typedef {{move: number, exact: boolean}} Decision */
/** @typedef {{line: number, boxes: number, reply_count?: number, best_reply_count?: number}} Replies */

/**
 * @typedef {object} ReviewedMove
 * @property {number} line
 * @property {number | null} value
 * @property {number | null} loss
 * @property {number[] | null} best
 * @property {Winner | null} winner_before
 * @property {Winner | null} winner_after
 */
/**
 * @typedef {object} Review
 * @property {ReviewedMove[]} moves
 * @property {number} unjudged
 * @property {(number | null)[]} margins
 * @property {number | null} decisive The index of the last move that changed the winner.
 * @property {{from: number, cost: Cost} | null} deeper
 * @property {ReviewLimit | null} deeper_limit Why `deeper` is null although moves are unjudged.
 */
/** @typedef {{limit: "time" | "memory" | "size", cost: Cost | null, budget: Cost}} ReviewLimit */

/**
 * @typedef {object} Chain
 * @property {number[]} boxes
 * @property {number[]} joints
 * @property {boolean} long
 * @property {boolean} opened Whether one of its boxes can be captured now.
 * @property {number} length
 */
/**
 * @typedef {object} Explanation
 * @property {Chain[]} chains
 * @property {Chain[]} loops
 * @property {number[]} joints
 * @property {boolean} loony
 * @property {{mover: string, opponent: string}} long_chains_wanted
 * @property {{line: number, name: string}[]} moves
 * @property {{term: string, meaning: string}[]} terms
 */
/**
 * @typedef {object} Nimstring
 * @property {string} value
 * @property {{value: string}[]} regions
 * @property {MoveNimber[]} moves
 */
/** @typedef {{line: number, value: string}} MoveNimber */
/** @typedef {{by: Side, moves: {line: number, by: Side, mark: string | null}[]}} FirstLoony */
/**
 * An explanation with search results. A search that is out of reach has an error instead.
 * @typedef {object} Analysis
 * @property {{line: number, reason: string} | null} best
 * @property {{winner: Side, winning: number[]} | ErrorBody} control
 * @property {Nimstring | ErrorBody} nimstring
 * @property {FirstLoony | ErrorBody} first_loony
 * @property {{boxes_winner: Side, agree: boolean, misleading: number[]} | null} comparison
 * @property {Explanation["terms"]} terms
 */

export {};
