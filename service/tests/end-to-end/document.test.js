// Tests the server against its OpenAPI document, with a fuzzer, a generated client and Swagger UI.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { test } from "node:test";
import { testPage, waitForText } from "./browser.js";
import { createTemporaryDirectory, runProgram } from "./process.js";
import { startServer } from "./server.js";

const PYTHON_TOOLS = resolve(".venv/bin");

test("a program that a signal kills has not succeeded", async () => {
  const script = "process.kill(process.pid, 'SIGKILL')";
  await assert.rejects(runProgram(process.execPath, ["--eval", script]), /SIGKILL/);
});

test("schemathesis finds no response that violates the OpenAPI document", async (t) => {
  const server = await startServer({ boards: ["2x3"], options: ["--budget", "0.05"] });
  t.after(() => server.stop());
  const config = ["--config-file", resolve("tests/schemathesis.toml")];
  const args = [...config, "run", "--checks", "all", `${server.url}/openapi.json`];
  const output = await runProgram(join(PYTHON_TOOLS, "schemathesis"), args, { cwd: server.tables });
  assert.match(output, /[1-9]\d* passed/);
});

test("a client from openapi-python-client calls every route", async (t) => {
  const server = await startServer({ boards: ["2x3"], options: ["--memory", "32MiB"] });
  t.after(() => server.stop());
  writeFileSync(join(server.tables, "3x3.bbt"), "not a table");
  const directory = createTemporaryDirectory(t);
  const env = {
    ...process.env,
    PATH: PYTHON_TOOLS + delimiter + process.env.PATH,
    PYTHONPATH: directory,
  };
  const documentUrl = `${server.url}/openapi.json`;
  const args = ["generate", "--url", documentUrl, "--meta=none", "--output-path=boxbase_client"];
  const warnings = await runProgram("openapi-python-client", args, { cwd: directory, env });
  // The generator also warns that it skips `text/plain` bodies, which have other content types too.
  assert.doesNotMatch(warnings, /Unable to|Cannot|will not be generated|omitted/);

  const output = await runProgram("python", ["tests/call_every_route.py", server.url], { env });
  const { paths } = await (await fetch(documentUrl)).json();
  const expected = Object.entries(paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((method) => `${method.toUpperCase()} ${path}`),
  );
  assert.deepEqual(new Set(output.trim().split("\n")), new Set(expected));
});

testPage("Swagger UI calls a route, and requests nothing from other sites", null, async (page) => {
  await page.goto("/docs");
  await page.click('[data-path="/v1/position"]');
  await page.getByRole("button", { name: "Execute" }).click();
  await waitForText(page, ".live-responses-table", "2x3:10010000011000000");
});
