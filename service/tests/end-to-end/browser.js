// Helpers that drive the page in the browser that the CHROMIUM environment variable names.
// No test sleeps: each waits for the page's state, and blocks requests to control their order.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { startServer } from "./server.js";

/** @import {BrowserContextOptions, Page, Request} from "playwright-core" */

/** A small budget keeps solves short, and leaves the opening of 5x5 out of reach. */
const SERVER_OPTIONS = ["--budget", "0.1"];
/** Timeout of every wait. It is long so that tests pass on a loaded machine. */
const TIMEOUT_MS = 60_000;

export const PHONE = { viewport: { width: 390, height: 750 }, hasTouch: true, isMobile: true };

let server;
let browser;
before(async () => {
  server = await startServer({ options: SERVER_OPTIONS });
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
});
after(() => Promise.all([server?.stop(), browser?.close()]));

/**
 * Defines a test on a new page. It fails if a script throws or the page contacts another origin.
 * @param {string} name
 * @param {string | null} query The query string to open. With null, the test opens a page itself.
 * @param {(page: Page) => Promise<void>} runTest
 * @param {BrowserContextOptions} options
 */
export function testPage(name, query, runTest, options = {}) {
  test(name, async (context) => {
    const page = await browser.newPage({ baseURL: server.url, ...options });
    context.after(() => page.close());
    page.setDefaultTimeout(TIMEOUT_MS);
    const violations = [];
    page.on("pageerror", (error) => violations.push(error));
    page.on("request", (request) => {
      const isAllowed = [server.url, "data:"].some((prefix) => request.url().startsWith(prefix));
      if (!isAllowed) violations.push(request.url());
    });
    page.on("console", (message) => {
      if (message.text().includes("Content Security")) violations.push(message.text());
    });
    if (query !== null) await openPage(page, query);
    await runTest(page);
    assert.deepEqual(violations, []);
  });
}

/** @param {Page} page */
export function waitUntilIdle(page) {
  return page.waitForSelector("body:not([aria-busy=true])");
}

/** @type {(page: Page, selector: string, text: string | RegExp) => Promise<void>} */
export function waitForText(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

/** @type {(page: Page, selector: string) => Promise<number>} */
export function countElements(page, selector) {
  return page.locator(selector).count();
}

/** @param {Page} page */
export function getQueryString(page) {
  return page.evaluate(() => location.search);
}

/** @type {(page: Page, name: string) => Promise<string | null>} */
export async function getParameter(page, name) {
  return new URLSearchParams(await getQueryString(page)).get(name);
}

/** @param {number} line */
export function getLineSelector(line) {
  return `#board [data-line="${line}"]`;
}

/** @type {(page: Page, className: string) => Promise<number[]>} */
export function getLinesWithClass(page, className) {
  return page
    .locator(`#board .line.${className}`)
    .evaluateAll((elements) => elements.map((element) => Number(element.dataset.line)));
}

/** @type {(page: Page, query: string) => Promise<void>} */
export async function openPage(page, query) {
  await page.goto(`/${query}`);
  await waitUntilIdle(page);
}

/** @param {Page} page */
export async function reloadPage(page) {
  await page.reload();
  await waitUntilIdle(page);
}

/** @type {(page: Page, name: string) => Promise<void>} */
export async function clickButton(page, name) {
  await page.getByRole("button", { name, exact: true }).click();
  await waitUntilIdle(page);
}

/** @type {(page: Page, ...lines: number[]) => Promise<void>} */
export async function drawLines(page, ...lines) {
  for (const line of lines) {
    await page.click(getLineSelector(line));
    await waitUntilIdle(page);
  }
}

/** @type {(page: Page, ...keys: string[]) => Promise<void>} */
export async function pressKeys(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await waitUntilIdle(page);
  }
}

/** @type {(page: Page, text: string) => Promise<void>} */
export function pasteText(page, text) {
  return page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}

/** @type {(page: Page, text: string) => Promise<void>} */
export async function pasteAndWait(page, text) {
  await pasteText(page, text);
  await waitUntilIdle(page);
}

/** @type {(page: Page, buffer: Buffer) => Promise<void>} */
export function dropFile(page, buffer) {
  return page.evaluate(
    (bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "game.txt"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    [...buffer],
  );
}

/**
 * Returns whether the element is entirely inside the viewport.
 * @param {Page} page
 * @param {string} selector
 */
export function isOnScreen(page, selector) {
  return page.locator(selector).evaluate((element) => {
    const { left, top, right, bottom, width } = element.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    return (
      width > 0 && left >= 0 && top >= 0 && right <= clientWidth + 1 && bottom <= clientHeight + 1
    );
  });
}

/**
 * Blocks the requests whose path starts with `pathPrefix` until `release` is called.
 * @param {Page} page
 * @param {string} pathPrefix
 * @returns {Promise<{first: Promise<Request>, release: () => void}>} `first` is the first such request.
 */
export async function blockRequests(page, pathPrefix) {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const { promise: first, resolve: onRequest } = Promise.withResolvers();
  await page.route(
    (url) => url.pathname.startsWith(pathPrefix),
    async (route) => {
      onRequest(route.request());
      await released;
      await route.fallback();
    },
  );
  return { first, release };
}

/**
 * Resolves once the page has aborted `request`.
 * @param {Page} page
 * @param {Request} request
 */
export async function waitForAbort(page, request) {
  if (!request.failure()) await page.waitForEvent("requestfailed", (failed) => failed === request);
}
