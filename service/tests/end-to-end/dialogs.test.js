// The Open, New board and Share dialogs, and pasting and dropping.

import assert from "node:assert/strict";
import { mkdtempDisposableSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  clickButton,
  countElements,
  drawLines,
  getLinesWithClass,
  getParameter,
  getQueryString,
  isOnScreen,
  openPage,
  PHONE,
  pasteText,
  pressKeys,
  testPage,
  waitForText,
  waitUntilIdle,
} from "./browser.js";

async function submitText(page, text) {
  await page.fill("#record", text);
  await clickButton(page, "Open");
}

testPage("a diagram keeps its owners, its mover and its penalty", "", async (page) => {
  await pasteText(page, "-2 1000 10 B\n+-+ +\n|A|\n+-+-+");
  await waitForText(page, ".player.moving", "Player B");
  await drawLines(page, 1);
  await page.reload();
  await waitForText(page, "#verdict", "Tied 0–0");
  await waitForText(page, "#verdict", "The last move scores −2");
});

testPage("digits alone get no score and no mover", "?p=1x2:1010110", async (page) => {
  assert.deepEqual(await page.locator(".player .score").allInnerTexts(), ["?", "?"]);
  assert.equal(await countElements(page, ".player.moving"), 0);
  await waitForText(page, "#verdict", "score or mover not given");
});

testPage(
  "a bad paste is explained on the screen, however far the page has scrolled",
  "?p=3x3/3",
  async (page) => {
    await page.locator("footer").scrollIntoViewIfNeeded();
    await pasteText(page, "2x2/0,1,0");
    await waitForText(page, "#notice", "line 0 is already drawn");
    assert.ok(await page.evaluate(() => scrollY > 0));
    assert.ok(await isOnScreen(page, "#notice"));
    assert.equal(await getQueryString(page), "?p=3x3/3");
  },
  PHONE,
);

testPage(
  "the Open dialog keeps the text of a bad game, but not its error",
  "?p=2x2/3",
  async (page) => {
    await clickButton(page, "Open a game");
    await submitText(page, "<b>hello</b>");
    await waitForText(page, "#open-error", "<b>hello</b>");
    await clickButton(page, "Cancel");
    await clickButton(page, "Open a game");
    assert.ok(await page.isHidden("#open-error"));
    assert.equal(await page.inputValue("#record"), "<b>hello</b>");
    assert.equal(await getQueryString(page), "?p=2x2/3");
  },
);

testPage("moves without a size ask for one", "", async (page) => {
  await pasteText(page, "0, 3, 9");
  await waitForText(page, "#open-error", "Give the size");
  assert.doesNotMatch(await page.innerText("#open-error"), /--/);
  await page.keyboard.type("2x3");
  await pressKeys(page, "Enter");
  assert.equal(await getParameter(page, "p"), "2x3/0,3,9");
});

testPage("a text with two interpretations offers both", "", async (page) => {
  await pasteText(page, "10011000111000001");
  await clickButton(page, "3x2");
  assert.match(await getParameter(page, "p"), /^3x2:10011000111000001/);
  await clickButton(page, "Open a game");
  const buffer = Buffer.from("2,2\n(1, 0) - (1, 1)\n");
  await page.setInputFiles("#file", { name: "game.dbl", mimeType: "text/plain", buffer });
  await clickButton(page, "dabble");
  assert.equal(await getParameter(page, "p"), "1x1/0");
});

testPage("every example in the Open dialog opens", "", async (page) => {
  const addresses = new Set([await getQueryString(page)]);
  const examples = await page.locator("#examples button").allTextContents();
  for (const example of examples) {
    await clickButton(page, "Open a game");
    await clickButton(page, example);
    await clickButton(page, "Open");
    assert.ok(await page.isHidden("#open-dialog"), example);
    addresses.add(await getQueryString(page));
  }
  assert.ok(examples.length >= 3);
  assert.equal(addresses.size, examples.length + 1);
});

testPage("New board forgets a penalty that was cancelled", "?p=3x3&hints=off", async (page) => {
  await clickButton(page, "New board");
  await page.fill("[name=penalty]", "-2");
  await clickButton(page, "Cancel");
  await clickButton(page, "New board");
  await clickButton(page, "2 × 2");
  assert.equal(await getQueryString(page), "?p=2x2&hints=off");
  await clickButton(page, "New board");
  await page.fill("[name=penalty]", "-2");
  await page.fill("[name=rows]", "1");
  await pressKeys(page, "Enter");
  assert.equal(await getQueryString(page), "?p=1x4@-2&hints=off");
});

testPage(
  "all that Share offers reads back as the position on the board",
  "?p=2x2/0,2,6,7,1",
  async (page) => {
    await clickButton(page, "Share");
    await page.getByRole("button", { name: "Copy: This position as text" }).click();
    await waitForText(page, "#share-list button", "Copied");
    assert.equal(
      await page.evaluate(() => navigator.clipboard.readText()),
      "2x2:111000110000:0-1:A",
    );
    await waitForText(page, "#share-list label", "trmph");
    const texts = await page
      .locator("#share-list input")
      .evaluateAll((fields) => fields.map((field) => field.value));
    for (const text of texts) {
      await openPage(page, "?p=3x3");
      await pasteText(page, text);
      await waitUntilIdle(page);
      await pressKeys(page, "End");
      assert.deepEqual(await getLinesWithClass(page, "drawn"), [0, 1, 2, 6, 7], text);
      assert.equal(await countElements(page, "#board .box.B, .player.A.moving"), 2, text);
    }
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

testPage("a size may be a single number", "?p=1x1", async (page) => {
  await clickButton(page, "Open a game");
  await page.fill("#open-size", "five");
  await submitText(page, "0, 3, 9");
  assert.match(await page.innerText("#open-error"), /five/);
  assert.doesNotMatch(await page.innerText("#open-error"), /deserial/i);
  await page.fill("#open-size", "5");
  await clickButton(page, "Open");
  assert.equal(await getParameter(page, "p"), "5x5/0,3,9");
});

testPage(
  "a file that was edited after it was chosen is named as the cause",
  "?p=1x1",
  async (page) => {
    using directory = mkdtempDisposableSync(join(tmpdir(), "boxbase-"));
    const path = join(directory.path, "game.txt");
    writeFileSync(path, "2x2/0,0");
    await clickButton(page, "Open a game");
    await page.setInputFiles("#file", path);
    await waitForText(page, "#open-error", "already drawn");
    writeFileSync(path, "2x2/0,1,2");
    utimesSync(path, 1, 1);
    await clickButton(page, "Open");
    await waitForText(page, "#open-error", "“game.txt” was changed or removed");
    await page.setInputFiles("#file", path);
    await waitForText(page, "#review-summary", "3 moves");
  },
);

testPage(
  "a dropped directory and an oversized text are named as the cause",
  "?p=1x1",
  async (page) => {
    using directory = mkdtempDisposableSync(join(tmpdir(), "boxbase-"));
    // Only the DevTools protocol can drop a real directory.
    const devTools = await page.context().newCDPSession(page);
    const data = { items: [], files: [directory.path], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await devTools.send("Input.dispatchDragEvent", { type, x: 200, y: 300, data });
    }
    await waitForText(page, "#notice", "is a directory");
    await pasteText(page, "0".repeat(4 * 2 ** 20 + 1));
    await waitForText(page, "#notice", "larger than 4 MiB");
  },
);
