// Requests that are slow, that fail, or that a later action supersedes.

import assert from "node:assert/strict";
import {
  blockRequests,
  clickButton,
  countElements,
  drawLines,
  getLineSelector,
  getLinesWithClass,
  getParameter,
  getQueryString,
  pasteText,
  testPage,
  waitForAbort,
  waitForText,
  waitUntilIdle,
} from "./browser.js";
import { createChampionshipRecord, LEAD_CHANGE_GAME, SMALL_GAME } from "./games.js";

const ONCE = { times: 1 };

testPage("Cancel stops a review and keeps its game", "?p=2x2/3", async (page) => {
  const reviews = await blockRequests(page, "/v1/review");
  await pasteText(page, createChampionshipRecord());
  await waitForText(page, "#waiting", "Reviewing the game");
  const staleRequest = await reviews.first;
  await clickButton(page, "Cancel");
  await waitForAbort(page, staleRequest);
  reviews.release();
  assert.equal(await getParameter(page, "p"), `5x5/${LEAD_CHANGE_GAME}`);
  assert.ok(await page.isHidden("#review"));
});

testPage("Cancel in the dialog aborts the import", "?p=2x2/3", async (page) => {
  const reads = await blockRequests(page, "/v1/read");
  await clickButton(page, "Open a game");
  await page.fill("#record", createChampionshipRecord());
  await page.click("#open-submit");
  await waitForText(page, "#open-waiting", "Reading");
  const staleRequest = await reads.first;
  await page.click("#open-dialog .cancel");
  await waitForAbort(page, staleRequest);
  reads.release();
  assert.equal(await getQueryString(page), "?p=2x2/3");
});

for (const path of ["/v1/read", "/v1/review"]) {
  testPage(`a second paste aborts the first one's request to ${path}`, "", async (page) => {
    const blocked = await blockRequests(page, path);
    await pasteText(page, createChampionshipRecord());
    const staleRequest = await blocked.first;
    await pasteText(page, SMALL_GAME);
    await waitForAbort(page, staleRequest);
    blocked.release();
    await waitUntilIdle(page);
    assert.equal(await getParameter(page, "p"), SMALL_GAME);
    await waitForText(page, "#review-summary", "12 moves");
  });
}

testPage("a slow review does not move the board after the user has navigated", "", async (page) => {
  const reviews = await blockRequests(page, "/v1/review");
  await pasteText(page, createChampionshipRecord());
  await reviews.first;
  await page.click("#undo");
  reviews.release();
  await waitForText(page, "#review-move", "Move 60");
  assert.equal(await getParameter(page, "at"), "59");
});

testPage("a click aborts a pending best move", null, async (page) => {
  const answers = await blockRequests(page, "/v1/position");
  await page.goto("/?p=2x2");
  await page.click("#best");
  const staleRequest = await answers.first;
  await page.click(getLineSelector(3));
  await waitForAbort(page, staleRequest);
  answers.release();
  await waitUntilIdle(page);
  assert.equal(await getParameter(page, "p"), "2x2/3");
});

testPage(
  "offline, clicks are drawn and the page waits; online, play resumes",
  "?p=3x3&vs=B",
  async (page) => {
    await page.context().setOffline(true);
    await page.click(getLineSelector(4));
    await waitForText(page, "#retrying", "No connection");
    assert.deepEqual(await getLinesWithClass(page, "drawn"), [4]);
    await page.context().setOffline(false);
    await waitUntilIdle(page);
    assert.equal(await countElements(page, "#board .drawn"), 2);
    assert.equal(await countElements(page, "#board .open text"), 22);
    assert.ok(await page.isHidden("#retrying"));
  },
);

testPage("Retry now does not wait for the next attempt", "?p=2x2", async (page) => {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  const busy = { status: 503, json: { code: "busy", error: "the server is busy" } };
  await page.route("**/v1/position?*", (route) => route.fulfill(busy), ONCE);
  await page.click(getLineSelector(0));
  await waitForText(page, "#retrying", "The server is busy");
  await clickButton(page, "Retry now");
  assert.equal(await countElements(page, "#board .open text"), 11);
});

for (const p of ["2x3/0,3,9", "2x3/h(0,0) h(1,0) v(0,0)"]) {
  testPage(`the link ${p} opens although each route fails once`, null, async (page) => {
    const failedPaths = new Set();
    await page.route("**/v1/**", (route) => {
      const { pathname } = new URL(route.request().url());
      if (failedPaths.has(pathname)) return route.fallback();
      failedPaths.add(pathname);
      return pathname === "/v1/position"
        ? route.fulfill({ status: 502, body: "Bad gateway" })
        : route.abort();
    });
    await page.goto(`/?p=${p}`);
    await waitUntilIdle(page);
    assert.equal(await getQueryString(page), "?p=2x3/0,3,9");
    assert.equal(await countElements(page, "#board .open text"), 14);
  });
}

testPage("a permanent error is named, and can be tried again", "?p=2x2", async (page) => {
  const damaged = { status: 500, json: { code: "damaged_table", error: "2x2.bbt is damaged" } };
  await page.route("**/v1/position?*", (route) => route.fulfill(damaged), ONCE);
  await drawLines(page, 0);
  await waitForText(page, "#verdict", "2x2.bbt is damaged");
  await clickButton(page, "Try again");
  await waitForText(page, "#verdict", "A wins");

  await page.route("**/v1/move?*", (route) => route.fulfill(damaged), ONCE);
  await page.getByLabel("As A").check();
  await waitForText(page, "#verdict", "No move");
  await clickButton(page, "Try again");
  assert.equal(await countElements(page, "#board .drawn"), 2);
});

testPage("a render between press and release loses no click", "?p=3x3", async (page) => {
  const allRequests = await blockRequests(page, "/v1/");
  await page.click(getLineSelector(0));
  await page.hover(getLineSelector(5));
  await page.mouse.down();
  allRequests.release();
  await waitForText(page, "#why", "fight for control");
  await page.mouse.up();
  assert.equal(await getParameter(page, "p"), "3x3/0,5");
});

testPage(
  "a chain is taken click by click while no answer comes",
  "?p=1x4/0,1,2,3,4,5,6,7,8&vs=A",
  async (page) => {
    await blockRequests(page, "/v1/");
    for (const number of [9, 10, 11, 12]) await page.click(getLineSelector(number));
    await waitForText(page, "#verdict", "You win 4–0");
    assert.equal(await countElements(page, "#board .box.B"), 4);
  },
);
