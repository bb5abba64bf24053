// One function for each route that the page calls. `game` is always position text.

import { sendRequest } from "./request.js";

/** @import {ApiError, RequestOptions} from "./request.js" */
/** @import {Analysis, Answer, Decision, ErrorBody, Explanation} from "./types.js" */
/** @import {GameRecord, Notation, Replies, Review} from "./types.js" */

/** Properties that a text may leave ambiguous. @typedef {{board?: string, format?: string}} ReadOptions */
/**
 * @template T
 * @typedef {(game: string, options: RequestOptions<T>) => Promise<T | ApiError>} Endpoint
 */

/** Seconds for which the server holds a long request before it answers 202 with its progress. */
const wait = "0.5";
/** Seconds that the server spends on a move that need not be exact. */
const GUESS_SECONDS = "1";

/**
 * @param {string} route
 * @param {Record<string, string>} parameters
 */
function buildUrl(route, parameters) {
  return `v1/${route}?${new URLSearchParams(parameters)}`;
}

/**
 * Creates the function for a GET route that takes the game in its parameter `p`.
 * @template T
 * @param {string} route
 * @param {Record<string, string>} parameters
 * @returns {Endpoint<T>}
 */
function createEndpoint(route, parameters = {}) {
  return (game, options) => sendRequest(buildUrl(route, { p: game, ...parameters }), options);
}

/** @type {Endpoint<Answer>} */
export const fetchAnswer = createEndpoint("position", { wait });

/** @type {Endpoint<{moves: Replies[]}>} */
export const fetchReplies = createEndpoint("position", { replies: "true", wait });

/** @type {Endpoint<{moves: {line: number}[]}>} */
export const fetchBestLine = createEndpoint("line", { wait });

/** Requests a move without a time limit. It is exact within reach. @type {Endpoint<Decision>} */
export const fetchMove = createEndpoint("move", { wait });

/** Requests the best move that `GUESS_SECONDS` allow. @type {Endpoint<Decision>} */
export const fetchGuess = createEndpoint("move", { seconds: GUESS_SECONDS, wait });

/** @type {Endpoint<Explanation>} */
export const fetchExplanation = createEndpoint("explain", { search: "false" });

/** @type {Endpoint<Analysis>} */
export const fetchAnalysis = createEndpoint("explain", { wait });

/** @type {Endpoint<{trmph: string | null}>} */
export const fetchLinks = createEndpoint("board");

/** @type {Endpoint<Review>} */
export function fetchReview(game, options) {
  return sendRequest(buildUrl("review", { wait }), { ...options, body: game });
}

/**
 * Reviews all moves after the first `from`, within the server's larger budget for reviews.
 * @param {string} game
 * @param {number} from
 * @param {RequestOptions<Review>} options
 */
export function fetchDeepReview(game, from, options) {
  return sendRequest(buildUrl("review", { from: String(from), wait }), { ...options, body: game });
}

/**
 * @param {string} board A size such as `2x3`.
 * @param {RequestOptions<{notations: Notation[]}>} options
 */
export function fetchNotations(board, options) {
  return sendRequest(buildUrl("notations", { board }), options);
}

/**
 * @param {string | ArrayBuffer} body One game or many, in any notation.
 * @param {ReadOptions} readOptions
 * @param {RequestOptions<{games: (GameRecord | ErrorBody)[]}>} options
 */
export function readGames(body, readOptions, options) {
  return sendRequest(buildUrl("read", readOptions), { ...options, body });
}
