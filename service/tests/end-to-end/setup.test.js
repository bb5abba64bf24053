// The position editor, which the page calls Set up.

import assert from "node:assert/strict";
import {
  clickButton,
  countElements,
  drawLines,
  getLinesWithClass,
  getParameter,
  getQueryString,
  pressKeys,
  reloadPage,
  testPage,
  waitForText,
} from "./browser.js";

/** A 1x2 board on which B owns the left box and A the right one. */
const TWO_BOXES = "1x2:1111111:1-1:A:BA";

/** @param {import("playwright-core").Page} page */
const getOwners = (page) => page.locator("#board .box text").allTextContents();

testPage("a position is set up with its lines, owners and mover", "?p=1x2/6", async (page) => {
  await clickButton(page, "Set up");
  await page.selectOption("#setup-columns", "3");
  assert.deepEqual(await getLinesWithClass(page, "drawn"), [8]);
  await drawLines(page, 0, 1, 2, 3, 4, 6, 7, 2);
  await page.click('#board [data-box="0"]');
  await page.locator("#mover").getByLabel("B").check();
  await reloadPage(page);
  await clickButton(page, "Done");
  assert.equal(await getQueryString(page), "?p=1x3:1101101110:1-1:B:BA-");
  assert.deepEqual(await getOwners(page), ["B", "A"]);
  await waitForText(page, ".player.moving", "Player B");
  await waitForText(page, "#verdict", "B wins 2–1");
});

testPage(
  "the editor works by keyboard, and Cancel returns to the game",
  "?p=1x1/0,1,2,3",
  async (page) => {
    await clickButton(page, "Set up");
    await pressKeys(page, "Tab", "ArrowDown", "Enter");
    assert.equal(await getParameter(page, "setup"), "1x1:1111:1-0:B");
    await pressKeys(page, "ArrowDown", "Enter");
    assert.equal(await getParameter(page, "setup"), "1x1:1011:0-0:B");
    await clickButton(page, "Clear");
    assert.equal(await countElements(page, "#board .drawn"), 0);
    await clickButton(page, "Cancel");
    assert.equal(await getQueryString(page), "?p=1x1/0,1,2,3");
  },
);

testPage(
  "Done without a change keeps the moves, side lines and names",
  "?p=2x2/0,1,2&at=2&sides=1:5&a=Ann&b=Bob",
  async (page) => {
    const expected = await getQueryString(page);
    await clickButton(page, "Set up");
    await clickButton(page, "Done");
    assert.equal(await getQueryString(page), expected);
    await clickButton(page, "Set up");
    await drawLines(page, 0, 0);
    await clickButton(page, "Done");
    assert.equal(await getQueryString(page), expected);
  },
);

testPage("edits are undone and redone, also after a reload", "?p=2x2@-3/0", async (page) => {
  await clickButton(page, "Set up");
  assert.equal(await page.inputValue("#setup-penalty"), "-3");
  await drawLines(page, 5);
  await clickButton(page, "Clear");
  await clickButton(page, "Undo");
  await reloadPage(page);
  assert.deepEqual(await getLinesWithClass(page, "drawn"), [0, 5]);
  await pressKeys(page, "u");
  assert.deepEqual(await getLinesWithClass(page, "drawn"), [0]);
  await clickButton(page, "Redo");
  await page.selectOption("#setup-penalty", "-2");
  await clickButton(page, "Done");
  assert.equal(await getParameter(page, "p"), "2x2@-2:100001000000:0-0:B");
});

testPage(
  "a redrawn side, a resize and an off-centre click lose nothing",
  `?p=1x1&setup=${TWO_BOXES}`,
  async (page) => {
    await drawLines(page, 0, 0);
    assert.deepEqual(await getOwners(page), ["B", "A"]);
    await page.selectOption("#setup-columns", "1");
    await page.selectOption("#setup-columns", "2");
    assert.equal(await getParameter(page, "setup"), TWO_BOXES);

    const { x, y, width, height } = await page.locator('[data-box="1"] rect').boundingBox();
    await page.mouse.click(x + 0.9 * width, y + 0.4 * height);
    assert.deepEqual(await getOwners(page), ["B", "B"]);
  },
);

testPage("Share describes the draft while the editor is open", "?p=2x2/0,1", async (page) => {
  await clickButton(page, "Set up");
  await drawLines(page, 5);
  await clickButton(page, "Share");
  const values = await page
    .locator("#share-list input")
    .evaluateAll((fields) => fields.map((field) => field.value.replace(/.*\?p=/, "")));
  assert.deepEqual(values, ["2x2:110001000000:0-0:A", "2x2:110001000000:0-0:A"]);
});

testPage(
  "choosing a mover is a change if the position had none",
  "?p=1x2:1010110",
  async (page) => {
    await clickButton(page, "Set up");
    await page.locator("#mover").getByLabel("A").check();
    await clickButton(page, "Done");
    await waitForText(page, ".player.moving", "Player A");
  },
);
