import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { readSetup } from "../../plan/program/project";

const cwd = mkdtempSync(join(tmpdir(), "tablekeeper-"));
afterAll(() => rmSync(cwd, { recursive: true }));
writeFileSync(join(cwd, "Pulumi.yaml"), "name: shop\nconfig:\n  size: { default: 3 }\n  aws:region: eu-west-1\n");

function configOf(content) {
  writeFileSync(join(cwd, "Pulumi.test.yaml"), content);
  return readSetup({ cwd, stack: "team/test" }).config;
}

const clean = "config:\n  aws:region: us-east-1\n  tablekeeper:tables:\n    t: { partitionKey: pk }\n";

it("merges the stack's config over the project's", () => {
  expect(configOf(clean)).toEqual({
    "aws:region": "us-east-1",
    "shop:size": "3",
    "tablekeeper:tables": '{"t":{"partitionKey":"pk"}}',
  });
});

it.each([
  ["CRLF", clean.replaceAll("\n", "\r\n")],
  ["CR alone", `# a comment\n${clean}`.replaceAll("\n", "\r")],
  ["a BOM", `\ufeff${clean}`],
  ["a document marker and no last newline", `---\n${clean.trim()}`],
  ["a merge key", clean.replace("{ partitionKey: pk }", "{ <<: { partitionKey: pk } }")],
])("reads a file with %s like a clean one", (_, content) => {
  expect(configOf(content)).toEqual(configOf(clean));
});

it("puts a stand-in for each secret", () => {
  const config = configOf("config:\n  tablekeeper:notify:\n    page:\n      - secure: v1:abc\n");
  expect(config["tablekeeper:notify"]).toBe('{"page":["https://secret.invalid/1"]}');
});

it.each([
  ["a tab", "config:\n\ta: 1\n", /Pulumi.test.yaml: is not valid YAML.*line 2/s],
  ["a repeated key", "config:\n  a: 1\n  a: 2\n", /unique at line 3/],
  ["settings outside config", "tablekeeper:tables: {}\n", /ignores "tablekeeper:tables" here/],
  ["Config in capitals", "Config: {}\n", /ignores "Config" here/],
  ["another encoding", Buffer.from("config:\n  a: caf\xe9\n", "latin1"), /is not UTF-8 text/],
  ["too many bytes", `# ${"x".repeat(2 ** 20)}`, /the limit is 1 MB/],
  ["too much nesting", `config: ${"[".repeat(100_000)}`, /nests over 64 levels/],
  [
    "aliases that multiply",
    `a0: &a0 [x]\n${Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]\n`).join("")}`,
    /alias count/,
  ],
])("refuses a file with %s, and names the cause", (_, content, message) => {
  expect(() => configOf(content)).toThrow(message);
});

it("finds the project from a folder inside it, and names a stack file that is not there", () => {
  mkdirSync(join(cwd, "src"));
  expect(readSetup({ cwd: join(cwd, "src") })).toMatchObject({ project: "shop", stack: "dev", directory: cwd });
  expect(() => readSetup({ cwd, stack: "prd" })).toThrow(/no Pulumi.prd.yaml/);
});
