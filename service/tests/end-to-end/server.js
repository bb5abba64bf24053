// Starts the server of the `boxbase` binary that the BOXBASE environment variable names.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Builds the tables of `boards` in a temporary directory, and serves them on a free loopback port.
 * @param {{boards?: string[], options?: string[]}} settings `options` are passed to `boxbase serve`.
 */
export async function startServer({ boards = [], options = [] } = {}) {
  const directory = mkdtempDisposableSync(join(tmpdir(), "boxbase-"));
  const tables = directory.path;
  for (const board of boards) {
    execFileSync(process.env.BOXBASE, ["build", board, "--tables", tables], { stdio: "pipe" });
  }
  const serveArguments = ["serve", "--listen", "127.0.0.1:0", "--tables", tables, ...options];
  const child = spawn(process.env.BOXBASE, serveArguments);
  const closed = once(child, "close");
  const url = Promise.withResolvers();
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
    const match = log.match(/(http:\S+)\n/);
    if (match) url.resolve(match[1]);
  });
  closed.then(() => url.reject(new Error(`the server exited at startup: ${log}`)), url.reject);

  /** @param {NodeJS.Signals} signal */
  async function stop(signal = "SIGTERM") {
    child.kill(signal);
    const [status] = await closed;
    directory.remove();
    return { status, log };
  }
  return { url: await url.promise, tables, stop };
}
