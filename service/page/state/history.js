// Writes the study to the browser's history.

import { formatUrl } from "./url.js";

/** @import {Study} from "./study.js" */

/** Delay before a URL that the browser has rejected is written again. */
const RETRY_DELAY_MS = 1000;

/** @type {number | undefined} */
let retryTimer;

/**
 * @param {Study} study
 * @param {"pushState" | "replaceState"} method
 */
export function writeHistory(study, method) {
  clearTimeout(retryTimer);
  const url = new URL(formatUrl(study), location.href).href;
  if (url === location.href) return;
  try {
    history[method](null, "", url);
  } catch {
    // Browsers rate-limit history updates, and key repeat exceeds the limit. Only some throw.
  }
  if (url !== location.href) retryTimer = setTimeout(writeHistory, RETRY_DELAY_MS, study, method);
}
