import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { parse as parseYaml } from "yaml";
import { parse } from "../config/problems";
import { stackSchema } from "../config/stack";

const ROOT = join(__dirname, "..");
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const manual = readdirSync(join(ROOT, "docs"))
  .filter((file) => file.endsWith(".md"))
  .map((file) => `docs/${file}`);
const pages = ["README.md", "CHANGELOG.md", ...manual];

function anchorsOf(page) {
  return [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

it("has no link to a page or heading that is not there", () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

it("lists every page in the README", () => {
  expect(manual.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

it("shows only stack files that are valid", () => {
  const files = pages.flatMap((page) =>
    [...read(page).matchAll(/```yaml\n(config:.*?)```/gs)].map(([, text]) => parseYaml(text)),
  );
  expect(files.length).toBeGreaterThan(2);
  for (const { config } of files) {
    const ours = Object.entries(config).flatMap(([key, value]) =>
      key.startsWith("tablekeeper:") ? [[key.split(":")[1], value]] : [],
    );
    expect(() => parse(stackSchema({ project: "shop", stack: "prod" }), Object.fromEntries(ours))).not.toThrow();
  }
});
