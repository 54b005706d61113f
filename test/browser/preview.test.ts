import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runProgram } from "../../plan/program";
import { MetricStore } from "../../rehearsal/cloudwatch/metric-store";
import { previewPage } from "../../rehearsal/preview";
import { ofType, ROOT } from "../support/plan";

const OUTPUT = join(ROOT, ".tablekeeper", "browser");
const TABLE = "tablekeeper-prod-watch-progress";

let browser;
let resources;

/** Opens a file, and collects whatever the page fetches or complains of. */
async function open(file) {
  const page = await browser.newPage({ viewport: { width: 1680, height: 812 } });
  const url = pathToFileURL(file).href;
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
  page.on("request", (request) => request.url() !== url && trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}

beforeAll(async () => {
  mkdirSync(OUTPUT, { recursive: true });
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  [browser, resources] = await Promise.all([
    chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] }),
    runProgram({ cwd: ROOT, stack: "prod" }),
  ]);
}, 120_000);

afterAll(() => browser?.close());

describe("the page that drill writes", () => {
  const file = join(OUTPUT, "drills.html");
  let page;
  let trouble;
  const card = (title) => page.locator("section", { hasText: title }).first();

  /** How many pixels of a graph have this colour. */
  const pixels = (title, [red, green, blue]) =>
    card(title)
      .locator("canvas")
      .evaluate(
        (canvas, colour) => {
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          return data.filter((_, i) => i % 4 === 0 && colour.every((part, j) => data[i + j] === part)).length;
        },
        [red, green, blue],
      );

  beforeAll(async () => {
    const drill = `drill tenfold-spike idle-table --stack prod --table watch-progress --preview`.split(" ");
    execFileSync(process.execPath, ["dist/cli/main.js", ...drill, file], { cwd: ROOT });
    ({ page, trouble } = await open(file));
    await page.screenshot({ path: join(OUTPUT, "preview.png") });
  }, 120_000);

  test("draws every graph of the table's real dashboard, and says that the data is simulated", async () => {
    const { inputs } = ofType(resources, "Dashboard").find(({ name }) => name.endsWith("watch-progress"));
    const graphs = JSON.parse(inputs.dashboardBody).widgets.filter(({ type }) => type === "metric");
    const titles = await page.locator("section:has(canvas) h3").evaluateAll((all) => all.map((h) => h.firstChild.data));
    expect(titles).toEqual(graphs.map(({ properties }) => properties.title));
    expect(await page.locator("header").textContent()).toContain("simulated");
    expect(await page.locator("ol li").allTextContents()).toContainEqual(expect.stringContaining("Hot key range:"));
  });

  test("marks the alarm and remediation's raise on the time axis", async () => {
    expect(await pixels("Read capacity", [0xd6, 0x27, 0x28])).toBeGreaterThan(10);
    expect(await pixels("Read capacity", [0x8e, 0x44, 0xad])).toBeGreaterThan(10);
  });

  test("opens on the incident, and shows the values and alarms of the minute under the pointer", async () => {
    expect(await card("Alarms that are on").locator(".firing").allTextContents()).toContain(
      "watch-progress/throttling-read",
    );
    await card("Read capacity")
      .locator(".u-over")
      .hover({ position: { x: 2, y: 20 } });
    expect(await card("Read capacity").locator(".u-series", { hasText: "Provisioned" }).textContent()).toBe(
      "Provisioned200",
    );
    expect(await page.locator(".firing").count()).toBe(0);
  });

  test("switches to another run and to the overview", async () => {
    await page.selectOption("#run", { index: 1 });
    expect(await pixels("Read capacity", [0x8e, 0x44, 0xad])).toBe(0);
    await page.selectOption("#view", "Overview");
    expect(await card("Are the tables healthy?").locator(".tile").allTextContents()).toEqual([
      "feeds/health",
      "watch-progress/health",
    ]);
  });

  test("fetches nothing and has no errors", () => {
    expect(trouble).toEqual([]);
  });
});

/** Opens a page for one run, with `widgets` on every dashboard as a transform hook could put them there. */
function openWith(widgets, run) {
  const dashboardBody = JSON.stringify({ widgets });
  const edited = resources.map((one) =>
    one.outputs.dashboardBody ? { ...one, outputs: { ...one.outputs, dashboardBody } } : one,
  );
  const file = join(OUTPUT, "edited.html");
  const empty = { title: "", tableName: TABLE, startMs: 0, endMs: 600_000, metrics: new MetricStore(), timeline: [] };
  writeFileSync(file, previewPage(edited, [{ ...empty, ...run }]));
  return open(file);
}

test("a user's own widget is drawn, or says why it is not", async () => {
  const metrics = new MetricStore();
  metrics.add("us-east-1", { namespace: "Shop", metricName: "Sales", dimensions: { Till: "1" } }, 0, 7);
  const graph = (row) => ({ type: "metric", properties: { region: "us-east-1", metrics: [row] } });
  const widgets = [
    graph(["Shop", "Sales", "Till", "1"]),
    graph([{ expression: "SEARCH('a', 'Sum')" }]),
    { type: "log" },
  ];
  const { page, trouble } = await openWith(widgets, { metrics });
  expect(await page.locator("section").allTextContents()).toEqual([
    expect.stringContaining("Sales"),
    expect.stringMatching(/Not drawn here.*SEARCH/),
    expect.stringMatching(/Not drawn here.*log widget/),
  ]);
  expect(trouble).toEqual([]);
});

test("users' text stays text", async () => {
  const markup = `</script><!--<img id="made" src="x"> $& <b id="made">`;
  const widgets = [{ type: "text", x: 0, y: 0, width: 24, height: 2, properties: { markdown: markup } }];
  const timeline = [{ type: "page", atMs: 0, text: markup, body: markup }];
  const { page, trouble } = await openWith(widgets, { title: markup, timeline });
  for (const place of ["#run option", "#timeline summary", "#timeline pre", "section.text"]) {
    expect(await page.locator(place).textContent()).toContain(markup);
  }
  expect([await page.locator("#made").count(), trouble]).toEqual([0, []]);
});
