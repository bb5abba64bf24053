// Reads a text or a file into memory before it is uploaded.
//
// `fetch` reports an unreadable or oversized body as a network error, which would be retried for
// ever. Reading the body first gives the real cause.

import { ApiError } from "./request.js";

/** The server's limit on a request body. */
const MAX_BODY_MIB = 4;

/**
 * @param {string | File} source
 * @returns {Promise<ArrayBuffer | ApiError>}
 */
export async function readUpload(source) {
  const blob = typeof source === "string" ? new Blob([source]) : source;
  const name = typeof source === "string" ? "the text" : `the file “${source.name}”`;
  if (blob.size > MAX_BODY_MIB * 2 ** 20) {
    return new ApiError({ code: "too_large", error: `${name} is larger than ${MAX_BODY_MIB} MiB` });
  }
  try {
    return await blob.arrayBuffer();
  } catch {
    const error = `${name} was changed or removed after it was chosen. Choose it again`;
    return new ApiError({ code: "unreadable", error });
  }
}
