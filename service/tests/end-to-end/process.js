// Runs other programs, and waits for conditions, in the tests of the server.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

/** Only a test that has already failed waits this many milliseconds. */
const TIMEOUT = 60_000;

/**
 * Runs a program, asserts that it exits with status 0, and returns its standard output and error.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 * @returns {Promise<string>}
 */
export async function runProgram(program, args, options = {}) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [status, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  assert.equal(status, 0, `${program} ended with ${signal ?? status}\n${stdout}${stderr}`);
  return stdout + stderr;
}

/**
 * Creates a directory that is removed after the test.
 * @param {import("node:test").TestContext} context
 */
export function createTemporaryDirectory(context) {
  const directory = mkdtempDisposableSync(join(tmpdir(), "boxbase-"));
  context.after(() => directory.remove());
  return directory.path;
}

/**
 * Requests `url` until the response has the status `expected`.
 * @param {string} url
 * @param {number} expected
 */
export async function waitForStatus(url, expected) {
  const deadline = Date.now() + TIMEOUT;
  while ((await fetch(url).catch(() => null))?.status !== expected) {
    assert.ok(Date.now() < deadline, `timed out waiting for status ${expected} from ${url}`);
    await setTimeout(50);
  }
}
