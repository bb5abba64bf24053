// Lints the files in deploy/, and tests the server and its tables behind nginx.

import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { readDeploymentFile, startNginx } from "./nginx.js";
import { createTemporaryDirectory, runProgram, waitForStatus } from "./process.js";
import { startServer } from "./server.js";

/** @param {string[]} args */
const runBoxbase = (...args) => runProgram(process.env.BOXBASE, args);

/** @param {string} url */
const fetchJson = async (url) => (await fetch(url)).json();

/**
 * Starts a server until the end of the test.
 * @param {import("node:test").TestContext} context
 * @param {Parameters<typeof startServer>[0]} options
 */
async function startServerForTest(context, options) {
  const server = await startServer(options);
  context.after(() => server.stop());
  return server;
}

test("the Dockerfile passes its linter, and its command has valid options", async () => {
  const args = ["lint", "../deploy/Dockerfile"];
  assert.equal(await runProgram("node_modules/.bin/dockerfile-utils", args), "");
  const dockerfile = readDeploymentFile("Dockerfile");
  await runBoxbase(...JSON.parse(dockerfile.match(/^CMD (.*)/m)[1]), "--help");
  const rustVersion = readFileSync("../Cargo.toml", "utf8").match(/^rust-version = "(.*)"/m)[1];
  assert.ok(dockerfile.includes(`FROM rust:${rustVersion}-`));
});

test("the systemd unit passes systemd-analyze, and its command has valid options", async (t) => {
  const unit = readDeploymentFile("boxbase.service", {
    "/usr/local/bin/boxbase": process.env.BOXBASE,
  });
  const path = join(createTemporaryDirectory(t), "boxbase.service");
  writeFileSync(path, unit);
  // An unknown setting is only a warning, which names the unit.
  assert.doesNotMatch(await runProgram("systemd-analyze", ["verify", path]), /boxbase\.service/);
  await runBoxbase(...unit.match(/^ExecStart=\S+ (.*)/m)[1].split(" "), "--help");
});

test("nginx serves the API below a path, and caches only answers", async (t) => {
  const options = ["--cache-max-age", "60"];
  const server = await startServerForTest(t, { boards: ["2x3"], options });
  const nginx = await startNginx(t, server);
  const base = `${nginx.url}/boxbase`;

  const first = await fetch(`${base}/v1/position?p=2x3`);
  assert.equal((await first.json()).source, "2x3.bbt");
  const second = await fetch(`${base}/v1/position?p=2x3`);
  assert.equal(second.headers.get("x-cache-status"), "HIT");
  assert.notEqual(second.headers.get("x-request-id"), first.headers.get("x-request-id"));
  for (const path of ["v1/move?p=2x3", "v1/position?p=9x9", "v1/position?p=2x3&wait=1", "ready"]) {
    await fetch(`${base}/${path}`);
    const repeated = await fetch(`${base}/${path}`);
    assert.notEqual(repeated.headers.get("x-cache-status"), "HIT", path);
  }

  const postFrom = (origin, body) =>
    fetch(`${base}/v1/review`, { method: "POST", body, headers: { origin } });
  assert.equal((await postFrom(nginx.url, "2x3/0".padEnd(2e6))).status, 200);
  assert.equal((await postFrom("https://other.example", "2x3/0")).status, 403);
  assert.equal((await fetch(`${base}/metrics`)).status, 404);
  const { log } = await server.stop();
  assert.ok(log.includes(`id=${first.headers.get("x-request-id")}`), log);
});

test("the explorer works behind nginx under a host name and a path", async (t) => {
  const nginx = await startNginx(t, await startServerForTest(t));
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--host-resolver-rules=MAP site.example 127.0.0.1", "--no-proxy-server"],
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const failures = [];
  page.on("response", (response) => response.status() >= 400 && failures.push(response.url()));
  const answered = page.waitForResponse((response) => {
    return response.url().includes("/boxbase/v1/position") && response.status() === 200;
  });
  await page.goto(`${nginx.url.replace("127.0.0.1", "site.example")}/boxbase?p=2x2/0`);
  await answered;
  const postReview = async () =>
    (await fetch("v1/review", { method: "POST", body: "2x2/0" })).status;
  assert.equal(await page.evaluate(postReview), 200);
  assert.deepEqual(failures, []);
});

test("a second server answers from a published table, remotely and after download", async (t) => {
  const publisher = await startServerForTest(t, { boards: ["3x3"] });
  await runBoxbase("manifest", "--tables", publisher.tables);
  // nginx's workers and the systemd unit run as other users.
  for (const name of ["3x3.bbt", "manifest.json"]) {
    assert.equal(statSync(join(publisher.tables, name)).mode & 0o444, 0o444 & ~process.umask());
  }
  const nginx = await startNginx(t, publisher);
  const tablesUrl = `${nginx.url}/tables/`;
  const options = ["--tables", tablesUrl, "--budget", "0", "--require", "3x3"];
  const second = await startServerForTest(t, { options });

  /** @param {string} sourceKind */
  async function checkAnswers(sourceKind) {
    await waitForStatus(`${second.url}/ready`, 200);
    const positions = ["3x3", "3x3/0,5", "3x3/0,3,12,13,7,20"];
    for (const position of positions) {
      const path = `/v1/position?p=${position}`;
      assert.deepEqual(await fetchJson(second.url + path), await fetchJson(publisher.url + path));
    }
    const metrics = await (await fetch(`${second.url}/metrics`)).text();
    const expected = `boxbase_answers_total{source="${sourceKind}"} ${positions.length}\n`;
    assert.ok(metrics.includes(expected), metrics);
  }

  await checkAnswers("remote");
  await runBoxbase("download", tablesUrl, "--tables", second.tables);
  await nginx.stop();
  // Listing the tables rescans the directory.
  await fetchJson(`${second.url}/v1/tables`);
  await checkAnswers("directory");
});
