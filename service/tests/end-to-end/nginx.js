// Runs nginx on loopback with deploy/nginx.conf.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { waitForStatus } from "./process.js";

/**
 * Returns a file of deploy/, with each key of `replacements` replaced by its value.
 * @param {string} name
 * @param {Record<string, string>} [replacements]
 */
export function readDeploymentFile(name, replacements = {}) {
  let text = readFileSync(new URL(`../../../deploy/${name}`, import.meta.url), "utf8");
  for (const [original, replacement] of Object.entries(replacements)) {
    assert.ok(text.includes(original), `${name} does not contain ${original}`);
    text = text.replace(original, replacement);
  }
  return text;
}

async function findFreePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/**
 * Starts nginx in front of `server` until the end of the test. Only addresses and paths differ from
 * deploy/nginx.conf.
 * @param {import("node:test").TestContext} context
 * @param {{url: string, tables: string}} server
 * @returns {Promise<{url: string, stop: () => Promise<void>}>}
 */
export async function startNginx(context, server) {
  const directory = mkdtempDisposableSync(join(tmpdir(), "boxbase-nginx-"));
  const address = `127.0.0.1:${await findFreePort()}`;
  const site = readDeploymentFile("nginx.conf", {
    "listen 80;": `listen ${address};`,
    "127.0.0.1:8080": new URL(server.url).host,
    "/srv/boxbase": server.tables,
    "/var/cache/nginx-boxbase": "cache",
  });
  const temporaryPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    .map((name) => `${name}_temp_path ${name};`)
    .join("\n");
  // Without a master process, nginx stays the current user, who can read the temporary directories.
  const config = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
    http { access_log off; ${temporaryPaths}\n${site} }`;
  writeFileSync(join(directory.path, "nginx.conf"), config);
  const child = spawn("nginx", ["-p", directory.path, "-e", "stderr", "-c", "nginx.conf"], {
    stdio: ["ignore", "inherit", "inherit"],
  });
  const closed = once(child, "close");
  async function stop() {
    child.kill();
    await closed;
    directory.remove();
  }
  context.after(stop);
  const url = `http://${address}`;
  await waitForStatus(`${url}/boxbase/health`, 200);
  return { url, stop };
}
