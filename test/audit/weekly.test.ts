import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterAll, describe, expect, it } from "vitest";
import { comparedWith } from "../../tools/audit/against";
import { csvOf } from "../../tools/audit/csv";
import { readIgnoreFile, withoutIgnored } from "../../tools/audit/ignore";
import { scratchFolder } from "./reading/saved-account";

const folder = scratchFolder(afterAll);
const [PROD, DEV] = ["111111111111", "022222222222"];

const finding = (kind, severity = "high", rest = {}) => ({
  kind,
  severity,
  title: kind,
  evidence: "",
  fix: "",
  ...rest,
});
const table = (name, findings, rest = {}) => ({
  ...{ name, region: "eu-west-1", account: PROD, tags: {} },
  ...{ verdict: findings[0]?.severity ?? "fine", findings, ...rest },
});

describe("an ignore file", () => {
  const TABLES = [
    table("locks", [finding("no-recovery"), finding("no-alarm", "medium")]),
    table("orders", [finding("no-recovery"), finding("unused-index", "low", { index: "by-day" })], { tags: undefined }),
    table("2024", [finding("no-recovery")], { account: DEV, region: "us-east-1", tags: { env: "dev", temp: "true" } }),
    table("(all tables)", [finding("unread", "unknown")], { region: "sa-east-1" }),
  ];
  function apply(content, now = "2027-03-31T23:59:59Z") {
    const file = join(folder, "ignore.yaml");
    writeFileSync(file, content);
    const { tables, warnings } = withoutIgnored(TABLES, readIgnoreFile(file), Date.parse(now));
    const silenced = tables.flatMap(({ name, ignored = [] }) => ignored.map(({ kind }) => `${name} ${kind}`));
    return { tables, warnings, silenced };
  }
  const LOCKS = "- finding: no-recovery\n  table: locks\n  reason: Only locks.\n  until: 2027-03-31\n";

  it("silences one finding of one table through its last day, and the verdict follows", () => {
    const { tables, silenced, warnings } = apply(LOCKS);
    expect([silenced, warnings]).toEqual([["locks no-recovery"], []]);
    expect(tables[0]).toMatchObject({ verdict: "medium", ignored: [{ reason: "Only locks.", until: "2027-03-31" }] });
    expect(apply(LOCKS, "2027-04-01T00:00:00Z")).toMatchObject({
      silenced: [],
      warnings: [expect.stringContaining("rule 1 ended on 2027-03-31")],
    });
  });

  it.each([
    ["finding: all, table: lock*", ["locks no-recovery", "locks no-alarm"]],
    ["Finding: [No_Recovery], table: 2024", ["2024 no-recovery"]],
    ["finding: no-recovery, tag: env=dev", ["2024 no-recovery"]],
    ["finding: no-recovery, tag: { env: [dev, test], temp: true }", ["2024 no-recovery"]],
    ["finding: no-recovery, tag: [env=dev, team]", []],
    [`finding: no-recovery, account: ${DEV}`, ["2024 no-recovery"]],
    [`finding: no-recovery, table: "arn:aws:dynamodb:eu-west-1:${DEV}:table/locks"`, []],
    ['finding: "no-alarm, no-recovery", table: "*", region: US-East-1', ["2024 no-recovery"]],
    ["finding: all, table: orders, index: by-day", ["orders unused-index"]],
    ["finding: unread, region: sa-east-1", ["(all tables) unread"]],
  ])("with %s silences %j", (rule, expected) => {
    expect(apply(`\uFEFFignore:\r\n  - { ${rule}, reason: Agreed }\r\n`).silenced).toEqual(expected);
  });

  it.each(["31.03.2027", "3/31/2027", "31 Mar 2027", "2027/3/31"])("takes %s as its last day", (date) => {
    expect(apply(LOCKS.replace("2027-03-31", date)).tables[0].ignored[0].until).toBe("2027-03-31");
  });

  it("may be empty, and warns of a rule that silences nothing", () => {
    expect(apply("# None yet.\n").warnings).toEqual([]);
    expect(apply(LOCKS.replace("table: locks", "table: Locks")).warnings).toEqual([
      expect.stringContaining("rule 1 covers no table"),
    ]);
    expect(apply(LOCKS.replace("no-recovery", "no-recovry")).warnings).toEqual([
      expect.stringMatching(/rule 1 silences nothing.*Did you mean "no-recovery"/),
    ]);
  });

  it.each([
    ["  reason: Only locks.\n", "", "reason: is missing"],
    ["table: locks", "table:", "does not say where it holds"],
    ["table: locks", "tabel: locks", 'Did you mean "table"'],
    ["finding: no-recovery", "finding:", "finding: is missing"],
    ["2027-03-31", "03/04/2027", 'until: is "03/04/2027"'],
    ["2027-03-31", "27-03-31", 'until: is "27-03-31"'],
    ["2027-03-31", "2027-02-30", 'until: is "2027-02-30"'],
    ["table: locks", "table: a b", "table: is"],
  ])("is refused, by rule and cause, with %j as %j", (from, to, words) => {
    expect(() => apply(LOCKS + LOCKS.replace(from, to))).toThrow(/ignore\.yaml: rule 2/);
    expect(() => apply(LOCKS + LOCKS.replace(from, to))).toThrow(words);
  });
});

describe("a comparison", () => {
  function compare(earlier, now) {
    const { against } = comparedWith(now, { readAtMs: 0, tables: earlier });
    const brief = (list) => list.map(({ name, title }) => [name, title].filter(Boolean).join(" "));
    return Object.values(against).slice(1).map(brief);
  }
  const alarms = (...names) =>
    finding("alarm-never-fires", "medium", { title: names.map((name) => `"${name}"`).join() });
  const unread = (evidence) => finding("unread", "unknown", { evidence });
  const [recovery, hot] = [finding("no-recovery"), finding("hot-key", "high", { side: "read" })];

  it.each([
    ["other figures", [hot], [{ ...hot, evidence: "more" }], [], []],
    ["one for another", [recovery], [hot], ["t hot-key"], ["t no-recovery"]],
    ["writes for reads", [hot], [{ ...hot, side: "write" }], ["t hot-key"], ["t hot-key"]],
    ["a higher severity", [{ ...hot, severity: "low" }], [hot], ["t hot-key"], []],
    ["a lower severity", [hot], [{ ...hot, severity: "low" }], [], []],
    ["another alarm", [alarms("a")], [alarms("b")], ['t "b"'], ['t "a"']],
    ["one more alarm", [alarms("a")], [alarms("a", "b")], ['t "a","b"'], []],
    ["a table that cannot be read", [recovery], [unread("Denied.")], ["t unread"], []],
    ["the same part unread", [recovery, unread("Backups.")], [unread("Backups.")], [], ["t no-recovery"]],
  ])("of %s", (_, earlier, now, added, mended) => {
    expect(compare([table("t", earlier)], [table("t", now)])).toEqual([added, mended, [], []]);
  });

  it("keeps namesakes apart, and calls nothing mended that is only absent or ignored", () => {
    const earlier = [table("orders", [recovery]), table("locks", [recovery], { account: undefined })];
    const now = [table("orders", [hot], { account: DEV }), table("locks", [], { ignored: [recovery] })];
    expect(compare(earlier, now)).toEqual([["orders hot-key"], [], ["orders"], ["orders"]]);
  });
});

describe("the CSV", () => {
  const rowsOf = (...tables) => parse(csvOf({ tables }), { bom: true, columns: true });

  it("has a row for each table, with its costs as numbers and a column for each tag", () => {
    const changes = [{ setting: "capacity.read.min", from: null, to: 5 }];
    const advice = { isReplayed: true, nowUsd: 1200.5, monthlyUsd: 1213, savedUsd: -12.5, changes, summary: 'a, "b"' };
    const rows = rowsOf(
      table("orders", [finding("no-recovery")], { advice, tags: { équipe: "東京" } }),
      table("bare", []),
    );
    expect(rows).toMatchObject([
      { table: "orders", findings: "no-recovery", nowUsd: "1200.5", savedUsd: "-12.5", advice: 'a, "b"' },
      { table: "bare", verdict: "fine", nowUsd: "", "tag:équipe": "" },
    ]);
    expect(rows[0]).toMatchObject({ changes: "capacity.read.min: none -> 5", "tag:équipe": "東京" });
  });

  it.each(["=1+1", "-2-3", "+x", "@SUM(A1)", " =x", "007", "$5", "5 €", "(5)", "1e5", "2024-01", "mar-1", "TRUE", DEV])(
    "keeps %j as text",
    (text) => {
      expect(rowsOf(table(text, [], { tags: { note: text } }))).toMatchObject([
        { table: `'${text}`, "tag:note": `'${text}` },
      ]);
    },
  );

  it("leaves plain names alone, and lets no line break or semicolon start a formula", () => {
    const [row] = rowsOf(table("2fa-codes", [finding("k", "low", { title: "a;=1\n=2" })], { tags: { env: "mar" } }));
    expect(row).toMatchObject({ table: "2fa-codes", worstFinding: "a,=1 =2", "tag:env": "mar" });
  });
});
