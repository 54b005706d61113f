import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

export const ROOT = join(__dirname, "..", "..");
export const OUTPUT = join(ROOT, ".tablekeeper", "browser");
export const MARKUP = `</script><!--<img id="made" src="x" onerror="alert(1)"> $& #&a=%zz <b id="made">`;

/** Starts Chromium for a file of tests. The function that it returns opens a page for one test. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    mkdirSync(OUTPUT, { recursive: true });
    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
  });
  afterAll(() => browser?.close());

  /** The test fails if the page fetches anything or has an error. The browser's zone is not UTC. */
  return async (file, { hash = "", width = 1280, height = 800, ...options } = {}) => {
    const page = await browser.newPage({ viewport: { width, height }, timezoneId: "Asia/Kolkata", ...options });
    const url = pathToFileURL(file).href;
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
    page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(trouble).toEqual([]);
    });
    await page.goto(url + hash);
    return page;
  };
}

/** Waits for a locator's texts, since the page follows its address a moment after a click. */
export const texts = (locator) => expect.poll(() => locator.allTextContents(), { timeout: 20_000 });

export const graph = (page, title) => page.locator(".graph", { has: page.locator("h3", { hasText: title }) }).first();

/** The time under a graph, and then each line's label and value. */
export const readout = (card) => texts(card.locator(".when, .readout dl > div"));

/** The window's coordinates of a share of the way across a graph. */
export async function across(card, share) {
  await card.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await card.locator(".u-over").boundingBox();
  return [x + share * width, y + height / 2];
}

/** Waits for the number of a canvas's pixels that have this colour. */
export function pixels(canvas, colour) {
  const count = (element, wanted) => {
    const { data } = element.getContext("2d").getImageData(0, 0, element.width, element.height);
    return data.filter((_, i) => i % 4 === 0 && wanted.every((part, j) => data[i + j] === part)).length;
  };
  return expect.poll(() => canvas.evaluate(count, colour), { timeout: 20_000 });
}

/** The text of every visible part of the page that is wider than the window or than its own box. */
export function overflowing(page) {
  const find = (all) =>
    all
      .filter((one) => one.checkVisibility() && !one.closest(".plot, select"))
      .filter((one) => one.getBoundingClientRect().right > innerWidth || one.scrollWidth > one.clientWidth + 1)
      .map((one) => `${one.tagName} ${one.textContent.slice(0, 40)}`);
  return page.locator("html, body *").evaluateAll(find);
}

/** Presses Tab until an element has the focus. */
export async function tabTo(locator, key = "Tab") {
  for (let presses = 0; presses < 80; presses++) {
    if (await locator.evaluate((one) => one === document.activeElement)) return;
    await locator.page().keyboard.press(key);
  }
  throw new Error(`The keyboard does not reach ${locator}.`);
}
