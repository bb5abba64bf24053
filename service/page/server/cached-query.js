// A cache for one endpoint, with at most one selected key whose request is in flight.

import { requestRender } from "../render-scheduler.js";
import { ApiError, sleep } from "./request.js";

/** @import {Endpoint} from "./api.js" */
/** @import {RequestOptions} from "./request.js" */
/** @import {Progress} from "./types.js" */

/** Maximum number of cached responses. Stepping back through a game hits this cache. */
const CACHE_CAPACITY = 200;

/**
 * The selected key and the state of its request.
 * @template T
 * @typedef {object} Selection
 * @property {string} key
 * @property {AbortController} controller
 * @property {Promise<void>} [pending] Present while the request is in flight. Never rejects on abort.
 * @property {Progress<T>} [progress] Present after a 202 response, until the request ends.
 * @property {ApiError} [error] Not cached, because a table may be added or repaired.
 */

/** @template T */
export class CachedQuery {
  #endpoint;
  #debounceMs;
  /** @type {Map<string, T>} */
  #cache = new Map();
  /** @type {Selection<T> | undefined} */
  #selection;

  /**
   * @param {Endpoint<T>} endpoint
   * @param {{debounceMs?: number}} options How long a key must stay selected to be requested.
   */
  constructor(endpoint, { debounceMs = 0 } = {}) {
    this.#endpoint = endpoint;
    this.#debounceMs = debounceMs;
  }

  get isPending() {
    return this.#selection?.pending !== undefined;
  }

  get progress() {
    return this.#selection?.progress;
  }

  /**
   * Selects `key`, requests it unless it is cached, and aborts the request for any other key.
   * @param {string | null} key Null selects nothing.
   * @returns {T | ApiError | undefined} Undefined until the response arrives.
   */
  select(key) {
    if (key !== this.#selection?.key) {
      this.#selection?.controller.abort();
      this.#selection = key === null ? undefined : this.#createSelection(key);
    }
    return key === null ? undefined : (this.get(key) ?? this.#selection?.error);
  }

  /**
   * Waits for the result for `key` without changing the selection. Shares the selection's request.
   * @param {string} key
   * @param {RequestOptions<T>} options
   * @returns {Promise<T | ApiError>}
   */
  async load(key, options) {
    const selection = this.#selection?.key === key ? this.#selection : undefined;
    await selection?.pending;
    options.signal.throwIfAborted();
    return this.get(key) ?? selection?.error ?? this.#fetch(key, options);
  }

  /** @param {string} key */
  get(key) {
    return this.#cache.get(key);
  }

  /**
   * @param {string} key
   * @param {T} value
   */
  set(key, value) {
    this.#cache.set(key, value);
    const [oldestKey = ""] = this.#cache.keys();
    if (this.#cache.size > CACHE_CAPACITY) this.#cache.delete(oldestKey);
  }

  /** Clears the selection if its request failed, so that the next `select` requests it again. */
  clearError() {
    if (this.#selection?.error) this.select(null);
  }

  /** @param {string} key */
  #createSelection(key) {
    /** @type {Selection<T>} */
    const selection = { key, controller: new AbortController() };
    if (!this.#cache.has(key)) {
      selection.pending = this.#fetchSelection(selection).catch((error) => {
        if (!selection.controller.signal.aborted) throw error;
      });
    }
    return selection;
  }

  /** @param {Selection<T>} selection */
  async #fetchSelection(selection) {
    const { signal } = selection.controller;
    if (this.#debounceMs > 0) await sleep(this.#debounceMs, signal);
    const onProgress = (/** @type {Progress<T>} */ progress) => {
      // A response that lacks a partial result keeps the previous one.
      selection.progress = { ...selection.progress, ...progress };
      requestRender();
    };
    const result = await this.#fetch(selection.key, { signal, onProgress });
    selection.error = result instanceof ApiError ? result : undefined;
    selection.pending = undefined;
    selection.progress = undefined;
    requestRender();
  }

  /**
   * Requests `key` and caches a success. If two requests race, both return the first response.
   * @param {string} key
   * @param {RequestOptions<T>} options
   */
  async #fetch(key, options) {
    const result = await this.#endpoint(key, options);
    if (!(result instanceof ApiError) && !this.#cache.has(key)) this.set(key, result);
    return this.get(key) ?? result;
  }
}
