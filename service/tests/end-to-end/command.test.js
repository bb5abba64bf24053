// Tests the options, the log and the documented examples of `boxbase serve`.

import assert from "node:assert/strict";
import { execSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { testPage } from "./browser.js";
import { waitForStatus } from "./process.js";
import { startServer } from "./server.js";

for (const signal of ["SIGTERM", "SIGINT"]) {
  test(`requests are logged with their ID, and ${signal} stops the server cleanly`, async () => {
    const server = await startServer();
    const response = await fetch(`${server.url}/v1/position?p=1x1`);
    const { status, log } = await server.stop(signal);
    assert.equal(status, 0);
    const id = response.headers.get("x-request-id");
    assert.ok(log.includes(`request{id=${id}}: GET /v1/position?p=1x1 200`), log);
  });
}

test("a table that fails is logged once as an error, and ends readiness", async (t) => {
  const server = await startServer({ boards: ["2x2"], options: ["--quiet", "--require", "2x2"] });
  t.after(() => server.stop());
  await waitForStatus(`${server.url}/ready`, 200);
  writeFileSync(join(server.tables, "2x2.bbt"), "not a table", { flag: "r+" });
  await waitForStatus(`${server.url}/ready`, 503);
  const answer = await (await fetch(`${server.url}/v1/position?p=2x2`)).json();
  assert.equal(answer.source, "solved");
  const { log } = await server.stop();
  assert.equal(log.match(/ERROR.*cannot read .*2x2\.bbt/g)?.length, 1, log);
});

test("an address in use is named", async (t) => {
  const server = await startServer();
  t.after(() => server.stop());
  const { host } = new URL(server.url);
  const { status, stderr } = spawnSync(process.env.BOXBASE, ["serve", "--listen", host], {
    encoding: "utf8",
  });
  assert.equal(status, 1);
  assert.ok(stderr.includes(`cannot listen on ${host}`), stderr);
});

test("the examples in docs/http.md print their documented output", async (t) => {
  const server = await startServer({ boards: ["2x3"] });
  t.after(() => server.stop());
  const manual = readFileSync(new URL("../../../docs/http.md", import.meta.url), "utf8");
  const examples = [...manual.matchAll(/```sh\n(curl [^`]*)```\s*```json\n([^`]*)```/g)];
  assert.equal(examples.length, manual.match(/^curl /gm).length);
  for (const [, command, expected] of examples) {
    const output = execSync(command.replace("localhost:8080", new URL(server.url).host), {
      encoding: "utf8",
    });
    const pattern = expected.replace(/\s/g, "").split("...").map(RegExp.escape).join(".*");
    assert.match(output.replace(/\s/g, ""), new RegExp(`^${pattern}$`));
  }
});

testPage("a page of another site can only link to the server", null, async (page) => {
  const server = await startServer();
  const site = createServer((_, response) => {
    response.setHeader("content-type", "text/html");
    response.end(`<a href="${server.url}/v1/position?p=1x1">answer</a>`);
  }).listen(0, "127.0.0.1");
  await once(site, "listening");
  // Chromium resolves this name to loopback itself. The server does not count it as a local page.
  const origin = `http://site.localhost:${site.address().port}`;
  const visitor = await page.context().browser().newPage();
  try {
    await visitor.goto(origin);
    await visitor.evaluate(async (url) => {
      await Promise.allSettled([
        fetch(`${url}/v1/tables`),
        fetch(`${url}/v1/position?p=2x2`, { mode: "no-cors" }),
        fetch(`${url}/v1/review`, { mode: "no-cors", method: "POST", body: "2x2/0" }),
      ]);
    }, server.url);
    await Promise.all([visitor.waitForURL(/position/), visitor.click("a")]);
  } finally {
    await visitor.close();
    site.close();
    await server.stop();
  }
  const { log } = await server.stop();
  for (const expected of ["tables 403", "p=2x2 403", "review 403", "p=1x1 200"]) {
    assert.ok(log.includes(expected), `${expected}\n${log}`);
  }
});
