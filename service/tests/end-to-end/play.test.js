// Playing with the pointer and the keyboard, alone and against the computer.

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
  openPage,
  pressKeys,
  testPage,
  waitForText,
  waitUntilIdle,
} from "./browser.js";

const getFocusedLine = (page) => page.getAttribute(":focus", "data-line");

async function chooseSide(page, name) {
  await page.getByLabel(name).check();
  await waitUntilIdle(page);
}

testPage("a whole game is played by clicking", "?p=2x2", async (page) => {
  await waitForText(page, "#verdict", "A wins 3–1");
  assert.equal(await countElements(page, "#board .open text"), 12);
  assert.equal(await countElements(page, "#board .best"), 8);
  await drawLines(page, ...Array(12).keys());
  await waitForText(page, "#verdict", "Game over");
  await waitForText(page, "#verdict", "Tied 2–2");
  assert.deepEqual(await page.locator("#board .box text").allTextContents(), ["B", "B", "A", "A"]);
  assert.equal(await getQueryString(page), "?p=2x2/0,1,2,3,4,5,6,7,8,9,10,11");
});

testPage(
  "keys undo, redo and play the best move, and Back and reload work",
  "?p=2x2",
  async (page) => {
    await drawLines(page, 4);
    await pressKeys(page, "Space");
    const game = await getQueryString(page);
    await pressKeys(page, "ArrowLeft", "ArrowLeft", "ArrowRight");
    assert.equal(await getQueryString(page), `${game}&at=1`);
    await page.reload();
    await waitUntilIdle(page);
    await pressKeys(page, "End");
    assert.equal(await getQueryString(page), game);
    await page.goBack();
    await waitForText(page, ".player.moving", "Player B");
    assert.deepEqual(await getLinesWithClass(page, "drawn"), [4]);
  },
);

testPage(
  "Tab goes to the board, where Enter and Space draw the focused line",
  "?p=2x2",
  async (page) => {
    await pressKeys(page, "Tab");
    const visitedLines = new Set([await getFocusedLine(page)]);
    for (const direction of ["Right", "Down", "Left", "Up", "Down", "Right"]) {
      for (let step = 0; step < 2; step++) {
        await pressKeys(page, `Arrow${direction}`);
        visitedLines.add(await getFocusedLine(page));
      }
    }
    assert.ok(visitedLines.size >= 6);
    assert.ok(!visitedLines.has(null));
    const chosen = await getFocusedLine(page);
    await pressKeys(page, "Enter");
    assert.equal(await getQueryString(page), `?p=2x2/${chosen}`);
    await pressKeys(page, "Enter", "u");
    assert.equal(await countElements(page, "#board .drawn"), 1);

    await openPage(page, "?p=2x2");
    await pressKeys(page, "Tab", "ArrowDown", "ArrowDown");
    const best = await getLinesWithClass(page, "best");
    const focusedLine = Number(await getFocusedLine(page));
    assert.ok(!best.includes(focusedLine));
    await pressKeys(page, "Space");
    assert.deepEqual(await getLinesWithClass(page, "drawn"), [focusedLine]);
    await pressKeys(page, "Escape", "ArrowLeft");
    assert.equal(await countElements(page, "#board .drawn"), 0);
  },
);

testPage(
  "after a click on any control, Space plays the best move and Tab finds the board",
  "?p=3x3",
  async (page) => {
    const clicks = [
      () => page.click("#hints"),
      () => page.getByText("Hints", { exact: true }).click(),
      () => page.getByLabel("Both sides").click(),
      () => page.click("#undo"),
      () => page.click("#sheet button"),
      () => page.click("#moves button"),
      () => clickButton(page, "New board").then(() => clickButton(page, "Cancel")),
      () => clickButton(page, "Share").then(() => pressKeys(page, "Escape")),
    ];
    for (const clickControl of clicks) {
      await clickControl();
      await waitUntilIdle(page);
      await page.waitForSelector("#explorer:focus");
      const before = await countElements(page, "#board .drawn");
      await pressKeys(page, "Space");
      assert.equal(await countElements(page, "#board .drawn"), before + 1, String(clickControl));
    }
    await pressKeys(page, "Tab");
    assert.notEqual(await getFocusedLine(page), null);
  },
);

testPage("a button keeps the focus when it becomes disabled", "?p=2x2/0", async (page) => {
  await page.focus("#undo");
  await pressKeys(page, "Enter");
  assert.ok(await page.isDisabled("#undo"));
  assert.equal(await page.getAttribute(":focus", "id"), "undo");
});

testPage("hints can be hidden, and Back leaves them so", "?p=2x2", async (page) => {
  await drawLines(page, 0);
  await pressKeys(page, "h");
  assert.equal(await getQueryString(page), "?p=2x2/0&hints=off");
  await page.goBack();
  await waitForText(page, ".player.moving", "Player A");
  assert.equal(await getQueryString(page), "?p=2x2&hints=off");
  assert.equal(await countElements(page, "#board .open text, #board .best, #moves button"), 0);
  assert.doesNotMatch(await page.innerText("main"), /wins|Nimstring/);
});

testPage(
  "the computer keeps its win, and Undo takes back its reply too",
  "?p=2x2",
  async (page) => {
    await chooseSide(page, "As B");
    await waitForText(page, ".player.A", "Computer");
    await waitForText(page, ".player.B", "You");
    const opening = await getLinesWithClass(page, "drawn");
    await drawLines(page, (await getLinesWithClass(page, "open"))[0]);
    await pressKeys(page, "ArrowLeft");
    assert.deepEqual(await getLinesWithClass(page, "drawn"), opening);
    while (await countElements(page, "#board .open"))
      await drawLines(page, (await getLinesWithClass(page, "open")).at(-1));
    await waitForText(page, "#verdict", "Computer wins");
    assert.doesNotMatch(await page.innerText("#sheet"), /≈/);
  },
);

testPage("on 5x5 the computer replies, marked as not exact", "?p=5x5", async (page) => {
  await chooseSide(page, "As A");
  await drawLines(page, 7);
  assert.deepEqual(await getLinesWithClass(page, "A.drawn"), [7]);
  const [reply] = await getLinesWithClass(page, "B.drawn");
  await page.reload();
  await waitForText(page, "#last-move", `The computer drew line ${reply} ≈ not exact`);
  await waitForText(page, ".player.B", "not exact");
  await waitForText(page, "#sheet", `≈${reply}`);
});

testPage("a click in the computer's turn is queued as a premove", "?p=3x3&vs=B", async (page) => {
  await page.route("**/v1/move?*", (route) => route.fulfill({ json: { move: 23, exact: true } }), {
    times: 1,
  });
  const reply = await blockRequests(page, "/v1/move");
  for (const number of [0, 23, 5, 9, 9]) await page.click(getLineSelector(number));
  await waitForText(page, ".player.B", "thinking");
  assert.deepEqual(await getLinesWithClass(page, "drawn"), [0]);
  assert.deepEqual(await getLinesWithClass(page, "premove"), [5, 23]);
  reply.release();
  await waitUntilIdle(page);
  assert.match(await getParameter(page, "p"), /^3x3\/0,23,5,\d+$/);
});

testPage(
  "Home and Redo leave a game against the computer as it was",
  "?p=3x3/0,5,13,7,20&vs=A",
  async (page) => {
    await pressKeys(page, "Home");
    assert.equal(await countElements(page, "#board .drawn"), 0);
    await pressKeys(page, "ArrowRight", "ArrowRight");
    assert.equal(await getQueryString(page), "?p=3x3/0,5,13,7,20&at=3&vs=A");
    await pressKeys(page, "Home");
    await clickButton(page, "Let the computer move");
    assert.equal(await countElements(page, "#board .drawn"), 1);
    assert.equal(await getParameter(page, "p"), "3x3/0,5,13,7,20");
  },
);

testPage(
  "Best line is a side line, and the game against the computer goes on",
  "?p=2x2/0,1&vs=B",
  async (page) => {
    await clickButton(page, "Best line");
    await pressKeys(page, "ArrowRight");
    assert.equal(await countElements(page, "#board .drawn"), 4);
    await pressKeys(page, "End");
    await waitForText(page, "#verdict", "Game over");
    await clickButton(page, "Back to the game");
    assert.ok(await page.getByLabel("As A").isChecked());
    await drawLines(page, 4);
    assert.match(await getParameter(page, "p"), /^2x2\/0,1,4,\d+/);
  },
);

testPage(
  "a position out of reach says so without command-line advice, and can be played",
  "?p=6x7",
  async (page) => {
    await waitForText(page, "#verdict", "Out of reach");
    assert.doesNotMatch(await page.innerText("main"), /boxbase build|--|`/);
    await drawLines(page, 3);
    assert.equal(await countElements(page, "#board .open text"), 0);
    assert.ok(await page.isDisabled("#line"));
    await clickButton(page, "Guess a move");
    await waitForText(page, "#sheet", "≈");
  },
);

testPage("the list of moves never hides the best", "?p=3x3/0,1,4,12,9,19,22", async (page) => {
  await page.locator("#moves button").last().click();
  await waitUntilIdle(page);
  const hidden = await page
    .locator("#moves")
    .evaluate((list) => list.scrollHeight - list.clientHeight);
  assert.equal(hidden, 0);
  assert.equal(await countElements(page, "#moves .group:first-child .best"), 1);
});

testPage("addresses with `then`, a named start or another notation open", null, async (page) => {
  await openPage(page, "?p=2x2/0&then=3,9&vs=A&hints=off");
  assert.equal(await getQueryString(page), "?p=2x2/0,3,9&vs=A&hints=off");
  await openPage(page, "?p=2x2-icelandic&then=0");
  assert.deepEqual(await getLinesWithClass(page, "drawn"), [0, 4, 5, 6, 9]);
  await openPage(page, `?p=${encodeURIComponent("http://www.trmph.com/dnb/board#2,b5b3a4")}`);
  assert.equal(await getQueryString(page), "?p=2x2/0,2,6&notation=trmph");
});

testPage("a bad address is explained, and left as it is", "?p=2x2/99", async (page) => {
  await waitForText(page, "#notice", "lines 0 to 11");
  assert.equal(await getQueryString(page), "?p=2x2/99");
  await openPage(page, "?p=2x2/0,1&at=1&then=0");
  await waitForText(page, "#notice", "cannot be played");
  assert.equal(await getQueryString(page), "?p=2x2/0,1&at=1&then=0");
});

testPage("a held key draws one line", "?p=3x3", async (page) => {
  await pressKeys(page, "Tab");
  for (const [index, key] of ["Enter", "Space", "b"].entries()) {
    // A second `down` without an `up` is an auto-repeat event.
    for (let eventCount = 0; eventCount < 3; eventCount++) {
      await page.keyboard.down(key);
      await waitUntilIdle(page);
    }
    await page.keyboard.up(key);
    assert.equal(await countElements(page, "#board .drawn"), index + 1, key);
  }
});

testPage(
  "a guess is not called a best move while hints are off",
  "?p=6x7&hints=off",
  async (page) => {
    assert.equal(await page.innerText("#best"), "Guess a move");
    assert.ok(await page.isDisabled("#line"));
  },
);

testPage("an invalid address keeps hints off", null, async (page) => {
  for (const query of ["?p=2x2/0,1&at=9&hints=off", "?p=2x2/99&hints=off"]) {
    await openPage(page, query);
    assert.ok(await page.isVisible("#notice"), query);
    assert.equal(await page.isChecked("#hints"), false, query);
  }
});
