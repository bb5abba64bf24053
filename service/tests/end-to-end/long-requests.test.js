// Requests that the server answers with 202 and its progress before the result is ready.

import assert from "node:assert/strict";
import { SOLVE_TIMEOUT_MS } from "../../page/state/computer.js";
import {
  clickButton,
  countElements,
  getLineSelector,
  getLinesWithClass,
  getParameter,
  openPage,
  pasteText,
  testPage,
  waitForAbort,
  waitForText,
} from "./browser.js";
import { LEAD_CHANGE_GAME, SMALL_GAME } from "./games.js";

/** @import {Page} from "playwright-core" */

const GIB = 2 ** 30;

/**
 * Simulates a long job on the route `path`. The first request gets 202 with `body`, and later ones
 * are blocked until `finish` passes them to the server. `poll` is the first blocked request.
 * @param {Page} page
 * @param {string} path
 * @param {object} body Overrides fields of the 202 response.
 */
async function simulateLongJob(page, path, body = {}) {
  const { promise: finished, resolve: finish } = Promise.withResolvers();
  const { promise: poll, resolve: onPoll } = Promise.withResolvers();
  let requestCount = 0;
  await page.route(
    (url) => url.pathname === path && url.searchParams.has("wait"),
    async (route) => {
      if (requestCount++ === 0) {
        return route.fulfill({ status: 202, json: { state: "running", progress: 0.37, ...body } });
      }
      onPoll(route.request());
      await finished;
      await route.fallback();
    },
  );
  return { poll, finish };
}

/**
 * Returns the server's review of `SMALL_GAME` as if its first `count` moves were unjudged.
 * @param {Page} page
 * @param {number} count
 */
async function fetchTruncatedReview(page, count) {
  const review = await (await page.request.post("/v1/review", { data: SMALL_GAME })).json();
  const unjudged = { value: null, loss: null, best: null, winner_before: null, winner_after: null };
  return {
    ...review,
    moves: review.moves.map((move, index) => (index < count ? { ...move, ...unjudged } : move)),
    margins: review.margins.map((margin, index) => (index < count ? null : margin)),
    unjudged: count,
    decisive: null,
  };
}

/** Stops the page's timers, so that they fire only when a test advances the clock. @param {Page} page */
async function pauseClock(page) {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
}

/** Resumes the clock, and waits for the computer's move. @param {Page} page */
async function waitForComputerMove(page) {
  await page.clock.resume();
  await page.waitForSelector("#board .drawn.B", { state: "attached" });
}

testPage("a long solve shows its progress, and then its answer", "?p=2x2", async (page) => {
  const job = await simulateLongJob(page, "/v1/position");
  await page.click(getLineSelector(0));
  await waitForText(page, "#verdict", /Solving….*37%/);
  job.finish();
  await waitForText(page, "#verdict", "A wins");
});

for (const trigger of ["the timeout", "Move now"]) {
  testPage(`${trigger} ends a long solve with a marked guess`, "?p=5x5&vs=B", async (page) => {
    await pauseClock(page);
    const job = await simulateLongJob(page, "/v1/position");
    await page.click(getLineSelector(7));
    await waitForText(page, "#verdict", /Thinking….*37%/);
    const poll = await job.poll;
    if (trigger === "Move now") await page.getByRole("button", { name: trigger }).click();
    else await page.clock.runFor(SOLVE_TIMEOUT_MS);
    await waitForAbort(page, poll);
    job.finish();
    await waitForComputerMove(page);
    await waitForText(page, "#last-move", "≈ not exact");
  });
}

testPage("the user can wait for the computer's exact move", "?p=2x2&vs=B", async (page) => {
  await pauseClock(page);
  const job = await simulateLongJob(page, "/v1/position");
  await page.click(getLineSelector(0));
  await page.getByRole("button", { name: "Wait for the exact move" }).click();
  await page.clock.runFor(SOLVE_TIMEOUT_MS + 1000);
  assert.deepEqual(await getLinesWithClass(page, "drawn"), [0]);
  const poll = await job.poll;
  job.finish();
  assert.equal((await poll.response()).status(), 200);
  await waitForComputerMove(page);
  assert.equal(await getParameter(page, "inexact"), null);
});

testPage("a long review shows its late moves first", "?p=1x1", async (page) => {
  const partial = await fetchTruncatedReview(page, 5);
  const job = await simulateLongJob(page, "/v1/review", { partial });
  await pasteText(page, SMALL_GAME);
  await waitForText(page, "#review-summary", "in 7 judged");
  await waitForText(page, "#review-state", /Judging earlier moves….*37%/);
  job.finish();
  await waitForText(page, "#mistakes", "1. A loses 2");
  assert.doesNotMatch(await page.innerText("#review"), /judged|Judging/);
});

testPage("Go deeper reports progress, and can be stopped", `?p=${SMALL_GAME}`, async (page) => {
  const deeper = { from: 0, cost: { seconds: 40, memory: 1 } };
  const json = { ...(await fetchTruncatedReview(page, 1)), deeper };
  await page.route("**/v1/review*", (route) => route.fulfill({ json }), { times: 1 });
  await clickButton(page, "Review");
  await waitForText(page, "#review-state", "Move 1 would take about 40 seconds");
  const job = await simulateLongJob(page, "/v1/review");
  await clickButton(page, "Go deeper");
  await waitForText(page, "#review-state", "37%");
  const poll = await job.poll;
  await clickButton(page, "Stop");
  await waitForAbort(page, poll);
  await waitForText(page, "#review-state", "Go deeper");
});

testPage("the memory limit that stops a review is named", `?p=${SMALL_GAME}`, async (page) => {
  const limit = {
    limit: "memory",
    cost: { seconds: 9, memory: 5 * GIB },
    budget: { seconds: 60, memory: 3 * GIB },
  };
  const json = { ...(await fetchTruncatedReview(page, 1)), deeper_limit: limit };
  await page.route("**/v1/review*", (route) => route.fulfill({ json }));
  await clickButton(page, "Review");
  await waitForText(page, "#review-state", /needs 5\.0 GiB.*--memory leaves 3\.0 GiB/);
});

testPage(
  "Go deeper continues until the server's limit, which it names",
  `?p=5x5/${LEAD_CHANGE_GAME}&at=0&review=on`,
  async (page) => {
    const getUnjudgedWidth = async () =>
      Number(await page.getAttribute("#graph .unjudged", "width"));
    const initialWidth = await getUnjudgedWidth();
    const [, moveNumber] = (await page.innerText("#review-state")).match(/Move (\d+) would take/);
    await page.click(`#sheet [data-at="${moveNumber - 1}"]`);
    await waitForText(page, "#review-move", "too early to judge");
    await clickButton(page, "Go deeper");
    await waitForText(page, "#review-state", /--review-budget|--memory/);
    assert.ok((await getUnjudgedWidth()) < initialWidth);
    await waitForText(page, "#review-move", /Best was|a best move/);
    await waitForText(page, "#verdict", "Exact");
    assert.ok((await countElements(page, "#board .best")) > 0);
  },
);

testPage("Why waits for a busy server, and is not reported as out of reach", null, async (page) => {
  const job = await simulateLongJob(page, "/v1/explain", { state: "waiting", progress: 0 });
  const busy = { status: 503, json: { code: "busy", error: "the server is busy" } };
  await page.route(/v1\/explain.*wait=/, (route) => route.fulfill(busy), { times: 1 });
  await openPage(page, "?p=2x2/0");
  await waitForText(page, "#why", /Searching….*The server is busy/);
  job.finish();
  await waitForText(page, "#why", "wins the fight for control");
});

testPage("an error in Why is not cached", null, async (page) => {
  const error = { status: 500, json: { code: "damaged_table", error: "2x2.bbt is damaged" } };
  await page.route(/v1\/explain.*wait=/, (route) => route.fulfill(error), { times: 1 });
  await openPage(page, "?p=2x2/0");
  await page.locator("#why button").first().click();
  await waitForText(page, "#why", "wins the fight for control");
});
