// Sends one request until it has a final result: polls while the server answers 202, and retries
// transient errors with exponential backoff.

import { requestRender } from "../render-scheduler.js";

/** @import {ErrorBody, Progress} from "./types.js" */

/**
 * @template T
 * @typedef {object} RequestOptions
 * @property {AbortSignal} signal Cancels the request and the server's work on it.
 * @property {(progress: Progress<T>) => void} [onProgress] Called for each 202 response.
 * @property {string | ArrayBuffer} [body] If present, the request is a POST.
 */

/** Delay before each retry. The last entry applies to all later retries. */
const RETRY_DELAYS_MS = [1000, 2000, 4000, 8000];
/** Timeout of one HTTP exchange. It exceeds the server's own limit of 30 s. */
const TIMEOUT_MS = 35_000;
const TRANSIENT_ERROR_CODES = ["unreachable", "busy", "time_limit", "too_slow"];

/** A failed request. `code` is the server's error code, or `unreachable`. */
export class ApiError {
  /** @param {ErrorBody} body */
  constructor({ code, error, ...details }) {
    this.code = code;
    this.message = error;
    this.details = details;
  }
}

/** The body of a 202 response. @template T */
class PendingResponse {
  /** @param {Progress<T>} progress */
  constructor(progress) {
    this.progress = progress;
  }
}

/**
 * Returns `result` if it is a success, and otherwise undefined.
 * @template T
 * @param {T | ApiError | undefined} result
 * @returns {T | undefined}
 */
export function getValue(result) {
  return result instanceof ApiError ? undefined : result;
}

/** @param {unknown} result */
export function isOutOfReach(result) {
  return result instanceof ApiError && result.code === "out_of_reach";
}

/** The latest error of each request that is being retried. @type {Map<symbol, ApiError>} */
const retriedErrors = new Map();
let retryController = new AbortController();

/** Returns the error of a request that is being retried, if there is one. */
export function getRetriedError() {
  return retriedErrors.values().next().value;
}

/** Ends the backoff delay of every request. */
export function retryNow() {
  retryController.abort();
  retryController = new AbortController();
}

/**
 * Resolves after `milliseconds`, or earlier when `signal` aborts.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", () => resolve(), { once: true });
  });
}

/**
 * Performs one HTTP exchange. Never rejects.
 * @template T
 * @param {string} url
 * @param {RequestOptions<T>} options
 * @returns {Promise<T | ApiError | PendingResponse<T>>}
 */
async function fetchOnce(url, { signal, body }) {
  try {
    const response = await fetch(url, {
      method: body === undefined ? "GET" : "POST",
      body,
      // A response cached from another release of the server may lack fields.
      cache: "no-cache",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    if (response.headers.get("content-type")?.includes("json")) {
      const json = await response.json();
      if (response.status === 202) return new PendingResponse(json);
      return response.ok ? json : new ApiError(json);
    }
    // A response without JSON comes from a proxy, or means that the request line was too long.
    const code = response.status >= 400 && response.status < 500 ? "bad_request" : "unreachable";
    return new ApiError({ code, error: `the server answered with status ${response.status}` });
  } catch {
    return new ApiError({ code: "unreachable", error: "the server cannot be reached" });
  }
}

/**
 * Resolves to the response body or to a permanent error. Rejects once `options.signal` aborts, so
 * the caller never continues with the result of a cancelled request.
 * @template T
 * @param {string} url
 * @param {RequestOptions<T>} options
 * @returns {Promise<T | ApiError>}
 */
export async function sendRequest(url, options) {
  const requestId = Symbol(url);
  let failureCount = 0;
  const clearFailures = () => {
    failureCount = 0;
    if (retriedErrors.delete(requestId)) requestRender();
  };
  try {
    for (;;) {
      const result = await fetchOnce(url, options);
      options.signal.throwIfAborted();
      if (result instanceof PendingResponse) {
        // The server holds each poll open, so the next one is sent without a delay.
        clearFailures();
        options.onProgress?.(result.progress);
      } else if (result instanceof ApiError && TRANSIENT_ERROR_CODES.includes(result.code)) {
        retriedErrors.set(requestId, result);
        requestRender();
        const delay = RETRY_DELAYS_MS[Math.min(failureCount++, RETRY_DELAYS_MS.length - 1)] ?? 0;
        await sleep(delay, AbortSignal.any([options.signal, retryController.signal]));
      } else {
        return result;
      }
    }
  } finally {
    clearFailures();
  }
}

/**
 * Starts `operation` and returns its controller. A rejection after an abort is ignored.
 * @param {(signal: AbortSignal) => Promise<void>} operation
 * @returns {AbortController}
 */
export function startAbortable(operation) {
  const controller = new AbortController();
  operation(controller.signal).catch((error) => {
    if (!controller.signal.aborted) throw error;
  });
  return controller;
}
