// The layout on phones, in portrait and in landscape orientation.

import assert from "node:assert/strict";
import {
  getLineSelector,
  getLinesWithClass,
  isOnScreen,
  PHONE,
  testPage,
  waitForText,
} from "./browser.js";
import { createLargeEndgame, LEAD_CHANGE_GAME } from "./games.js";

const createPhoneOptions = (width, height) => ({ ...PHONE, viewport: { width, height } });

/** Lists the elements that extend past a viewport of `width` pixels, or whose content overflows. */
function findOverflowingElements(page, width) {
  return page.locator("body, header *, .card, .caption, button").evaluateAll((elements, width) => {
    const isTooWide = (element) =>
      element.getBoundingClientRect().right > width ||
      (element.matches("button, .card, .caption, body") &&
        element.scrollWidth > element.clientWidth + 1);
    return elements
      .filter((element) => element.checkVisibility() && isTooWide(element))
      .map((element) => element.outerHTML.slice(0, 80));
  }, width);
}

testPage(
  "8x8 fits 390 pixels, with legible values that can be tapped",
  `?p=${createLargeEndgame()}`,
  async (page) => {
    assert.deepEqual(await findOverflowingElements(page, 390), []);
    assert.ok(await isOnScreen(page, "#board"));
    const sizes = await page
      .locator("#board .value text")
      .evaluateAll((texts) =>
        texts.map(
          (text) => Number.parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a,
        ),
      );
    assert.equal(sizes.length, 14);
    assert.ok(Math.min(...sizes) >= 11.5, String(sizes));
    for (const corner of [72, 143]) {
      assert.ok(await isOnScreen(page, `${getLineSelector(corner)} .value`));
      await page.tap(getLineSelector(corner));
      assert.deepEqual(await getLinesWithClass(page, "latest"), [corner]);
    }
  },
  PHONE,
);

for (const [width, height] of [
  [320, 568],
  [390, 750],
  [568, 320],
  [740, 340],
  [844, 390],
  [820, 1100],
]) {
  testPage(
    `a reviewed 5x5 game fits a screen of ${width} by ${height}`,
    `?p=5x5/${LEAD_CHANGE_GAME}&at=26&review=on&notation=dabble&a=Anne-Marie Longname&colours=red,blue`,
    async (page) => {
      await waitForText(page, "#review-move", "Move 27");
      assert.deepEqual(await findOverflowingElements(page, width), []);
      for (const selector of ["#board", "#controls", "nav"])
        assert.ok(await isOnScreen(page, selector), selector);
    },
    createPhoneOptions(width, height),
  );
}

testPage(
  "the review's sentence, the exactness note and the sides share the screen with the board",
  `?p=5x5/${LEAD_CHANGE_GAME}&at=23&review=on&a=North&b=South&colours=red,blue`,
  async (page) => {
    await waitForText(page, "#review-move", "never recovered");
    await waitForText(page, "#verdict .source", "Exact");
    for (const selector of ["#board", "#review-move", "#verdict", "#sides", "#computer-note"]) {
      assert.ok(await isOnScreen(page, selector), selector);
    }
  },
  PHONE,
);

testPage(
  "the caption fits 390 pixels with both of its buttons",
  "?p=3x3/0,5,13&at=0&then=7&sides=0:7,9&vs=B",
  async (page) => {
    const caption = await page.locator(".caption").boundingBox();
    for (const selector of ["#last-move", "#resume", "#return"]) {
      const { y, height } = await page.locator(selector).boundingBox();
      assert.ok(await isOnScreen(page, selector), selector);
      assert.ok(y + height <= caption.y + caption.height + 1, selector);
    }
    assert.deepEqual(await findOverflowingElements(page, 390), []);
  },
  PHONE,
);
