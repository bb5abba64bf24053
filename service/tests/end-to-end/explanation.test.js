// The Why card, the move list and the overlays on the board.

import assert from "node:assert/strict";
import {
  clickButton,
  countElements,
  getLineSelector,
  getLinesWithClass,
  openPage,
  testPage,
  waitForText,
} from "./browser.js";

testPage(
  "the best move comes first, and Nimstring is compared with boxes",
  "?p=3x3/0,1,4,12,9,19,22,17,10,14",
  async (page) => {
    await waitForText(page, "#why", "Line 13 wins control but scores less than a best move");
    await waitForText(page, "#why", "A wins the fight for control");
    assert.equal(await page.innerText("#why dt"), "Best move");
    assert.match(await page.innerText("#why dd"), /^Line 3: double-dealing\. \w+/);
    await waitForText(page, "#moves .group", "Double-dealing");
    await waitForText(page, "#terms dfn", "Double-dealing");
    await page.hover(getLineSelector(3));
    await waitForText(page, "#pointed", "Line 3 · +1, best · double-dealing");
  },
);

testPage(
  "joints, short chains and long ones are marked and defined",
  "?p=3x3:110011000010100011000101",
  async (page) => {
    assert.equal(await countElements(page, "#board .joint"), 4);
    assert.equal(await countElements(page, "#board .chain.short"), 1);
    assert.deepEqual(await page.locator("#board .chain text").allTextContents(), ["3"]);
    await waitForText(page, "#terms", "Joint: a box with three or four open sides");
  },
);

testPage("a loop through a joint is counted as it is drawn", "?p=2x2/0,1,4,6,8,9", async (page) => {
  assert.equal(await page.textContent("#board .loop text"), "4");
  await waitForText(page, "#why", "1 loop (4)");
});

testPage("moves carry Wilson's marks", "?p=3x3/0,1,4,12,9,19,22", async (page) => {
  await waitForText(page, "#why", "must make the first loony move");
  const analysis = await (await page.request.get("/v1/explain?p=3x3/0,1,4,12,9,19,22")).json();
  const marked = analysis.first_loony.moves.filter((move) => move.mark);
  assert.ok(marked.length > 0);
  assert.deepEqual(
    await getLinesWithClass(page, "open:has(.mark)"),
    marked.map((move) => move.line),
  );
  for (const move of marked)
    assert.equal(await page.textContent(`${getLineSelector(move.line)} .mark`), move.mark);
});

testPage(
  "an opened loop is not counted as a long chain",
  "?p=2x2/0,1,4,5,6,8,9,11,2",
  async (page) => {
    await waitForText(page, "#why", "1 opened loop (4)");
    assert.doesNotMatch(await page.innerText("#why"), /\d long chain/);
  },
);

testPage("Best line starts with the move that Why explains", null, async (page) => {
  const game = "2x3/0,9";
  const { best, answer } = await (await page.request.get(`/v1/explain?p=${game}`)).json();
  assert.notEqual(best.line, answer.best[0]);
  await openPage(page, `?p=${game}`);
  await clickButton(page, "Best line");
  assert.deepEqual(await getLinesWithClass(page, "latest"), [best.line]);
  await clickButton(page, "Undo");
  await waitForText(page, "#why strong", `Line ${best.line}`);
});

testPage(
  "the best moves that leave the fewest correct replies are marked",
  "?p=2x2/0,1",
  async (page) => {
    const game = "2x2/0,1";
    const fetchAnswer = async (text) => (await page.request.get(`/v1/position?p=${text}`)).json();
    const { best } = await fetchAnswer(game);
    const answers = await Promise.all(best.map((line) => fetchAnswer(`${game},${line}`)));
    const counts = answers.map((answer) => answer.best.length);
    const minCount = Math.min(...counts);
    const expected = best.filter((_, index) => counts[index] === minCount);
    assert.ok(expected.length < best.length);
    assert.deepEqual(await getLinesWithClass(page, "hardest"), expected);
    assert.equal(await countElements(page, "#moves .hardest"), expected.length);
    await waitForText(page, "#why", `replies: ${minCount} of ${answers[0].moves.length}`);
  },
);
