// Reviews of imported games, and notations.

import assert from "node:assert/strict";
import {
  clickButton,
  countElements,
  drawLines,
  dropFile,
  getLinesWithClass,
  getParameter,
  getQueryString,
  openPage,
  pasteAndWait,
  pressKeys,
  testPage,
  waitForText,
  waitUntilIdle,
} from "./browser.js";
import { createChampionshipRecord, LEAD_CHANGE_GAME, SMALL_GAME } from "./games.js";

/** Returns whether the lines of `player` are red and not blue. */
function isRed(page, player) {
  return page
    .locator(`#board .drawn.${player} .stroke`)
    .first()
    .evaluate((stroke) => {
      const [red, , blue] = getComputedStyle(stroke).stroke.match(/\d+/g).map(Number);
      return red > blue;
    });
}

testPage("a pasted game is reviewed and stepped through", "", async (page) => {
  await pasteAndWait(page, SMALL_GAME);
  await page.click("#mistakes button");
  await waitForText(
    page,
    "#review-move",
    "Move 1: A draws line 2, which loses 2 and turns a win for A into a tie",
  );
  assert.equal(
    await countElements(page, "#graph .mistake"),
    await countElements(page, "#mistakes button"),
  );
  await pressKeys(page, "ArrowRight");
  await waitForText(page, "#review-move", "Move 2: B draws line 0");
  const { width } = await page.locator("#graph").boundingBox();
  await page.click("#graph", { position: { x: width - 2, y: 20 } });
  await waitForText(page, "#verdict", "Game over");
});

testPage(
  "a championship record opens on the decisive move, with its colours and names",
  "",
  async (page) => {
    await pasteAndWait(page, createChampionshipRecord());
    await waitForText(page, "#review-move", "Move 24: South draws (d4,h)");
    await waitForText(page, "#review-move", "South never recovered");
    assert.ok((await countElements(page, "#mistakes .changes-winner")) >= 4);
    assert.match(
      (await page.locator("#mistakes .decisive").allInnerTexts()).join(),
      /^24\. Blue [^,]+, and the game$/,
    );
    assert.deepEqual([await isRed(page, "A"), await isRed(page, "B")], [true, false]);
    assert.deepEqual(await page.locator(".player .name").allInnerTexts(), ["North", "South"]);

    await pasteAndWait(page, createChampionshipRecord("B", "A"));
    assert.deepEqual(await page.locator(".player .name").allInnerTexts(), ["Red “B”", "Blue “A”"]);
    await waitForText(page, "#review-move", "Move 24: Blue draws");
  },
);

testPage("the address of a reviewed game holds all of it", "", async (page) => {
  await pasteAndWait(page, createChampionshipRecord());
  await drawLines(page, LEAD_CHANGE_GAME[40]);
  const sharedQuery = await getQueryString(page);
  const drawn = await getLinesWithClass(page, "drawn");
  const link = page.url();
  await openPage(page, "?p=2x2");
  await pasteAndWait(page, link);
  assert.equal(await getQueryString(page), sharedQuery);
  await page.goto("about:blank");
  await openPage(page, sharedQuery);
  assert.deepEqual(await getLinesWithClass(page, "drawn"), drawn);
  assert.equal(await getParameter(page, "p"), `5x5/${LEAD_CHANGE_GAME}`);
  await clickButton(page, "Back to the game");
  await waitForText(page, "#review-move", "Move 24: South draws (d4,h)");
  await pressKeys(page, "End");
  await waitForText(page, "#verdict", "North wins 18–7");
});

testPage("with hints off a review gives nothing away", "?p=2x2&hints=off", async (page) => {
  await pasteAndWait(page, createChampionshipRecord());
  assert.equal(await getParameter(page, "at"), null);
  await page.click('#sheet [data-at="23"]');
  assert.doesNotMatch(await page.innerText("main"), /Best was|loses|wins|mistake|\?/);
  assert.equal(await countElements(page, "#graph *, #board .played, #board .best"), 0);
  await clickButton(page, "Show it");
  await waitForText(page, "#review-move", "Best was");
});

testPage("moves are named and counted as the record did, or as chosen", "", async (page) => {
  await pasteAndWait(page, "See http://www.trmph.com/dnb/board#2,b5b3a4c4d5d3 please");
  const readSheet = async () => (await page.innerText("#sheet")).replace(/[\s?]+/g, " ").trim();
  assert.equal(await readSheet(), "1. b5 2. b3 3. a4 4. c4 d5 5. d3");
  await page.click('#sheet [data-at="4"]');
  await waitForText(page, "#review-move", "Turn 4: B draws d5");
  await waitForText(page, "#board .axes", "e");
  await page.selectOption("#notation", "boxbase");
  await waitForText(page, "#review-move", "Move 5: B draws line 1");
  assert.equal(await readSheet(), "1. 0 2. 2 3. 6 4. 7 5. 1 6. 3");
});

testPage("a file of many games, in UTF-16, offers each of them", "", async (page) => {
  const formatRecord = (yellow, red, moves) =>
    `[Size "2"]\n[Yellow "${yellow}"]\n[Red "${red}"]\n\n${moves}\n\n`;
  const text =
    formatRecord("one", "two", ";b[haa];r[hba]") +
    formatRecord("three", "four", ";b[vaa];r[vac];b[hcb]");
  await dropFile(page, Buffer.from(`\ufeff${text}`, "utf16le"));
  await waitForText(page, ".player.A", "one");
  await page.selectOption("#games", { label: "Game 2 of 2: three – four" });
  await waitForText(page, ".player.B", "four");
  assert.equal(await getParameter(page, "p"), "2x2/6,8,5");
});

testPage(
  "a forfeit is the result of its game",
  "?p=2x2/0,1&a=Ann&b=Bob&ending=B:forfeit",
  async (page) => {
    await waitForText(page, "#verdict", "Bob wins");
    await waitForText(page, "#verdict", "Ann forfeited");
    await pressKeys(page, "ArrowLeft");
    await waitForText(page, "#verdict", "With best play");
  },
);

testPage("markup in a player's name stays text", "", async (page) => {
  const name = '<img src=x onerror="document.title=1">';
  await dropFile(
    page,
    Buffer.from(JSON.stringify({ R: name, B: "<b>Blue</b>", game: [{ piece: "r(a2,h)" }] })),
  );
  await waitForText(page, ".player.A", name);
  await waitUntilIdle(page);
  await pressKeys(page, "Home");
  await page.reload();
  await waitForText(page, "#review-move", name);
  assert.equal(await countElements(page, "main img, main b"), 0);
});

testPage(
  "a mistake that leads to a tie loses the win, not the game",
  "?p=2x2/2&at=0&review=on",
  async (page) => {
    await page.click("#mistakes .decisive");
    await waitForText(page, "#mistakes .decisive", /, and the win$/);
    await waitForText(page, "#review-move", /into a tie\. A never regained the win/);
  },
);

testPage(
  "a review that judges no move counts no mistakes",
  "?p=6x7/0,1,2&review=on",
  async (page) => {
    assert.equal(await page.innerText("#review-summary"), "3 moves · none judged");
  },
);
