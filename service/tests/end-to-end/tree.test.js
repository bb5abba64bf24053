// The game tree: side lines, the current path, endings and guesses.

import assert from "node:assert/strict";
import {
  clickButton,
  countElements,
  drawLines,
  getLinesWithClass,
  getParameter,
  getQueryString,
  openPage,
  pasteAndWait,
  pressKeys,
  reloadPage,
  testPage,
  waitForText,
  waitUntilIdle,
} from "./browser.js";
import { SMALL_GAME } from "./games.js";

testPage(
  "Best line is followed to its end after Redo, Undo and a reload",
  "?p=2x2/0,1,2,3,4,5,6,7,8,9,10,11&at=0",
  async (page) => {
    await waitForText(page, "#verdict", "A wins 3–1");
    await clickButton(page, "Best line");
    await pressKeys(page, "ArrowRight", "ArrowLeft", "End");
    await waitForText(page, "#verdict", /Game over.*A wins 3–1/);
    await pressKeys(page, "Home");
    await reloadPage(page);
    await pressKeys(page, "End");
    await waitForText(page, "#verdict", /Game over.*A wins 3–1/);
  },
);

testPage("Redo repeats the move that was undone", "?p=2x2", async (page) => {
  await drawLines(page, 0, 5);
  await clickButton(page, "Undo");
  await drawLines(page, 9);
  await clickButton(page, "Undo");
  assert.equal(await getQueryString(page), "?p=2x2/0,5&at=1&sides=1:9&side=1");
  await clickButton(page, "Redo");
  assert.deepEqual(await getLinesWithClass(page, "drawn"), [0, 9]);

  await clickButton(page, "Set up");
  await drawLines(page, 3);
  await clickButton(page, "Done");
  await clickButton(page, "Best line");
  const firstMove = await getLinesWithClass(page, "latest");
  await clickButton(page, "Undo");
  await clickButton(page, "Redo");
  assert.deepEqual(await getLinesWithClass(page, "latest"), firstMove);
});

testPage("a trial move never replaces or extends an imported game", "?p=1x1", async (page) => {
  await pasteAndWait(page, "2x2/2,0,1,3");
  await clickButton(page, "Close the review");
  await drawLines(page, 9);
  await clickButton(page, "Review");
  assert.equal(await getParameter(page, "p"), "2x2/2,0,1,3");
  await clickButton(page, "Close the review");
  await pressKeys(page, "End");
  await drawLines(page, 10);
  await clickButton(page, "Review");
  await waitForText(page, "#review-summary", "4 moves");
  assert.equal(await getParameter(page, "sides"), "1:9/4:10");
});

testPage("a takeback against the computer continues the game", "?p=2x2/0,1&vs=B", async (page) => {
  await clickButton(page, "Undo");
  await drawLines(page, 4);
  assert.match(await getQueryString(page), /^\?p=2x2\/4,\d+&sides=0:0,1&vs=B$/);
});

const SIXTEEN_SIDE_LINES = Array.from({ length: 16 }, (_, index) => `0:${index + 1}`).join("/");

testPage(
  "the 17th side line keeps the other 16",
  `?p=3x3/0&at=0&sides=${SIXTEEN_SIDE_LINES}`,
  async (page) => {
    await drawLines(page, 17);
    await reloadPage(page);
    assert.equal(await countElements(page, "#sheet .side-line"), 17);
  },
);

testPage(
  "a resignation stays at the end of its own line",
  "?p=2x2/0,1&a=Ann&b=Bob&ending=B:resignation",
  async (page) => {
    const initialQuery = await getQueryString(page);
    await drawLines(page, 2);
    await waitForText(page, "#verdict", "With best play");
    await clickButton(page, "Undo");
    await waitForText(page, "#verdict", "Ann resigned");

    await clickButton(page, "Redo");
    await clickButton(page, "Make it the game");
    await reloadPage(page);
    await waitForText(page, "#verdict", "With best play");
    assert.equal(await getParameter(page, "ending"), null);

    await clickButton(page, "Ann resigned");
    await clickButton(page, "Make it the game");
    await waitForText(page, "#verdict", /Bob wins.*Ann resigned/);
    await page.click('#sheet [data-side="0"]');
    await clickButton(page, "Delete side line");
    assert.deepEqual(
      [...new URLSearchParams(await getQueryString(page))].sort(),
      [...new URLSearchParams(initialQuery)].sort(),
    );
  },
);

testPage("a guess that the user redraws is an ordinary move", "?p=6x7", async (page) => {
  await clickButton(page, "Guess a move");
  const [guess] = await getLinesWithClass(page, "drawn");
  await pressKeys(page, "ArrowLeft", "ArrowRight");
  await waitForText(page, "#last-move", "not exact");
  await pressKeys(page, "ArrowLeft");
  await drawLines(page, guess);
  assert.equal(await getQueryString(page), `?p=6x7/${guess}`);
  assert.equal(await countElements(page, ".inexact"), 0);
});

testPage(
  "Back to the game leaves a side line during a review",
  `?p=${SMALL_GAME}&at=2&review=on`,
  async (page) => {
    await drawLines(page, 9, 10);
    await waitForText(page, "#review-move", "side line");
    await clickButton(page, "Back to the game");
    await clickButton(page, "Redo");
    assert.deepEqual(await getLinesWithClass(page, "drawn"), [0, 1, 2]);
    await page.click('#sheet [data-side="0"][data-at="4"]');
    await clickButton(page, "Make it the game and review");
    await waitForText(page, "#review-summary", "4 moves");
  },
);

testPage(
  "a side line can become the game, or be deleted",
  "?p=2x2/0,1,2&at=1&then=5&sides=1:5,7/2:9",
  async (page) => {
    assert.deepEqual(await getLinesWithClass(page, "drawn"), [0, 5]);
    await clickButton(page, "Make it the game");
    assert.equal(await getQueryString(page), "?p=2x2/0,5,7&at=2&sides=1:1,2/1:1,9");
    await page.click('#sheet .nested [data-at="3"]');
    await clickButton(page, "Delete side line");
    assert.equal(await getQueryString(page), "?p=2x2/0,5,7&at=1&sides=1:1,2");
  },
);

testPage("a link inside a sentence opens the whole study", "?p=1x1", async (page) => {
  const query = `?p=${SMALL_GAME}&at=3&then=9&sides=1:5`;
  await pasteAndWait(page, `What about this (${new URL(query, page.url())})? Or not.`);
  assert.equal(await getQueryString(page), query);
  await openPage(page, "?p=1x1");
  await pasteAndWait(page, `See ${new URL(`?p=${SMALL_GAME}&at=3`, page.url())}.`);
  assert.equal(await getQueryString(page), `?p=${SMALL_GAME}&at=3`);
});

testPage("a reload restores what the page displays", `?p=${SMALL_GAME}&at=4`, async (page) => {
  const readDisplay = async () => ({
    drawn: await getLinesWithClass(page, "drawn"),
    sheet: await page.innerHTML("#sheet"),
    controls: await page.innerHTML("#controls"),
    verdict: await page.innerText("#verdict .headline"),
  });
  await drawLines(page, 11, 10);
  await pressKeys(page, "ArrowLeft");
  await clickButton(page, "Best line");
  await pressKeys(page, "Home", "ArrowRight");
  await waitUntilIdle(page);
  const expected = await readDisplay();
  await reloadPage(page);
  assert.deepEqual(await readDisplay(), expected);
});
