// The progress indicator of a long request.

import { createHtml } from "./dom.js";

/** @import {Progress} from "../server/types.js" */

/**
 * @param {Progress<unknown> | undefined} status
 * @returns {HTMLElement | undefined} Undefined until the server has reported progress.
 */
export function createProgress(status) {
  if (!status) return undefined;
  const { state, progress } = status;
  // A progress element without a value is indeterminate. Searches do not report a fraction.
  const value = state === "running" && progress > 0 ? progress : undefined;
  const percentage = value === undefined ? "" : `${Math.floor(100 * value)}%`;
  return createHtml(
    "span",
    // Screen readers would otherwise announce every update within a live region.
    { class: "progress", "aria-live": "off" },
    createHtml("progress", { value, "aria-label": "Progress" }),
    state === "waiting" ? "The server is busy" : percentage,
  );
}
