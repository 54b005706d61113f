import { split } from "shlex";
import { describe, expect, it } from "vitest";
import { findingsOf } from "../../../tools/audit/findings";
import { sampleAccount } from "../../../tools/audit/sample";
import { consume, DAY_MS, findings, healthy, kinds, NOW_MS, put, REGION, throttle } from "./tables";

const SCALED = { capacity: { min: 10, max: 400 } };
const [SHORT, HOT] = ["ProvisionedThroughput", "KeyRangeThroughput"];

it.each([{}, { capacity: 100 }, SCALED])("finds nothing on a healthy table: %j", (shape) => {
  expect(findings(healthy(shape))).toEqual([]);
});

it("finds in the sample account what was put there", async () => {
  const { tables, regions, readAtMs } = sampleAccount();
  const found = {};
  for await (const table of tables) {
    found[table.name] = findingsOf(table, regions[table.region], readAtMs).map(({ kind }) => kind);
  }
  expect(found).toEqual({
    accounts: [],
    catalog: ["no-recovery"],
    events: ["alarm-never-fires"],
    orders: ["index-starves-table"],
    sessions: ["hot-key", "system-errors"],
    "wishlists-old": ["no-deletion-protection", "unused-table"],
  });
});

it("puts the worst first", () => {
  const table = throttle(healthy(), { reason: HOT });
  table.live.table.DeletionProtectionEnabled = false;
  table.unread.push("tags could not be read (AccessDeniedException)");
  table.dailyUse[2].units.fill(0);
  consume(table, { index: "by-day", side: "read", units: 0 });
  expect(kinds(table)).toEqual(["high hot-key", "unknown unread", "medium no-deletion-protection", "low unused-index"]);
});

describe("recovery", () => {
  it.each([
    [null, "high", "it has no backup"],
    [NOW_MS - 30 * DAY_MS, "high", "all writes since 2026-12-16 00:00 UTC"],
    [NOW_MS - DAY_MS, "medium", "all writes since 2027-01-14 00:00 UTC"],
  ])("that is off, with a last backup of %s, is %s", (lastBackupMs, severity, words) => {
    const table = { ...healthy(), lastBackupMs };
    table.live.recovery.PointInTimeRecoveryStatus = "DISABLED";
    expect(findings(table)).toMatchObject([
      { kind: "no-recovery", severity, evidence: expect.stringContaining(words) },
    ]);
  });

  it("is not asked of a Keeper's own tables", () => {
    const table = { ...healthy({ name: "shop-prod-main-canary-0a1b2c3d" }), alarms: [] };
    table.live.recovery.PointInTimeRecoveryStatus = "DISABLED";
    expect(kinds(table)).toEqual(["high no-recovery", "medium no-alarm"]);
    table.live.tags = [{ Key: "tablekeeper:keeper", Value: "shop/prod/main" }];
    expect(kinds(table)).toEqual([]);
  });
});

describe("throttling", () => {
  const capped = (table = healthy()) => {
    table.live.table.OnDemandThroughput = { MaxReadRequestUnits: -1, MaxWriteRequestUnits: 100 };
    return table;
  };
  const warm = (WriteUnitsPerSecond) => {
    const table = healthy();
    table.live.table.WarmThroughput = { WriteUnitsPerSecond };
    return table;
  };

  it.each([
    [
      "throttled-capacity",
      healthy(SCALED),
      { reason: SHORT, units: 100, provisioned: 100 },
      "faster than auto scaling",
    ],
    ["throttled-capacity", healthy(SCALED), { reason: SHORT, provisioned: 100, minutes: [600, 660] }, "stayed at 100"],
    ["throttled-at-maximum", healthy(SCALED), { reason: SHORT, units: 400, provisioned: 400 }, "maximum is 400"],
    ["throttled-at-maximum", healthy(SCALED), { reason: SHORT, units: 390 }, "maximum is 400"],
    ["throttled-without-scaling", healthy({ capacity: 100 }), { reason: SHORT, units: 100 }, "no auto scaling"],
    ["throttled-without-scaling", healthy({ capacity: { min: 100, max: 100 } }), { reason: SHORT }, "It has 100"],
    ["throttled-on-demand-maximum", capped(), { reason: "MaxOnDemandThroughput", units: 100 }, "maximum is 100"],
    ["throttled-quota", healthy(), { reason: "AccountLimit", units: 40_000, events: 500_000 }, "quota is 40,000"],
    ["throttled-warm-throughput", warm(4000), { reason: HOT, units: 3700, events: 50_000 }, "warm for 4,000"],
    ["throttled-warm-throughput", warm(20_000), { reason: HOT, units: 4000, events: 50_000 }, "served up to 4,000"],
    ["hot-key-or-warm-throughput", warm(4000), { reason: HOT, units: 2500, events: 50_000 }, "cannot tell"],
    ["hot-key", warm(4000), { reason: HOT, units: 1000 }, "1,000 write units"],
    ["hot-key", healthy(SCALED), { reason: HOT, side: "read" }, "3,000 read units"],
    ["hot-key", healthy(), { reason: HOT, index: "by-day" }, "1,000 write units"],
    ["throttled-unexplained", healthy({ capacity: 100 }), { units: 100 }, "points to a shortage"],
    ["throttled-unexplained", healthy({ capacity: 100 }), {}, "with capacity to spare"],
  ])("is one finding of %s: case %#", (kind, table, fault, words) => {
    expect(findings(throttle(table, fault))).toMatchObject([
      { kind, severity: "high", side: fault.side ?? "write", evidence: expect.stringContaining(words) },
    ]);
  });

  it("gives counts, times and shares, and a fix that leaves room", () => {
    const [{ evidence, fix }] = findings(throttle(healthy(SCALED), { reason: SHORT, units: 400, provisioned: 400 }));
    // 30,000 of 3,714,000 tries in all, and of 330,000 in the hour.
    expect(evidence).toContain(
      "30,000 throttles in 10 minutes between 2027-01-13 10:00 UTC and 2027-01-13 10:09 UTC: " +
        "0.81% of tries in 2 days, and 9.1% in the hour from 2027-01-13 10:00 UTC.",
    );
    expect(fix).toBe(
      "Raise capacity.write.max to 680, or run: aws application-autoscaling register-scalable-target " +
        "--region us-east-1 --service-namespace dynamodb --resource-id table/orders " +
        "--scalable-dimension dynamodb:table:WriteCapacityUnits --max-capacity 680",
    );
  });

  it.each([
    [20, 4, []],
    [20, 10, ["medium hot-key"]],
    [20, 110, ["high hot-key"]],
    [1000, 100, ["low hot-key"]],
    [1000, 20, []],
  ])("at %i requests a second, rates ten minutes of %i throttles as %j", (units, events, expected) => {
    expect(kinds(throttle(consume(healthy(), { units }), { reason: HOT, events }))).toEqual(expected);
  });

  it("tells two causes apart", () => {
    const table = throttle(healthy({ capacity: 100 }), { reason: SHORT, units: 100 });
    throttle(table, { reason: HOT, minutes: [2000, 2010] });
    expect(kinds(table)).toEqual(["high throttled-without-scaling", "high hot-key"]);
  });

  it("takes the edge of a spell for the spell's own reason", () => {
    const table = put(throttle(healthy(), { reason: HOT }), "WriteThrottleEvents", 500, [610, 611]);
    expect(kinds(table)).toEqual(["high hot-key"]);
  });

  it.each([
    [healthy(), { reason: SHORT }, "switched to on-demand"],
    [healthy({ capacity: 1000 }), { reason: SHORT, units: 100, provisioned: 100 }, "at least 1,000"],
    [healthy({ capacity: { min: 300, max: 900 } }), { reason: SHORT, units: 100, provisioned: 100 }, "at least 300"],
    [capped(), { reason: "MaxOnDemandThroughput", units: 10, events: 300 }, "raised since"],
    [healthy(), { reason: "MaxOnDemandThroughput" }, "lifted"],
  ])("is mild once its cause has been mended: case %#", (table, fault, words) => {
    expect(findings(throttle(table, fault))).toMatchObject([
      { severity: "low", evidence: expect.stringContaining(words) },
    ]);
  });

  it.each([undefined, {}, { reason: SHORT }])("blames a starved index alone, where the table reports %j", (echo) => {
    const table = healthy({ ...SCALED, indexCapacity: 30 });
    throttle(table, { index: "by-day", reason: SHORT, units: 30 });
    if (echo) throttle(table, echo);
    expect(findings(table)).toMatchObject([
      { kind: "index-starves-table", index: "by-day", fix: expect.stringContaining("indexes.by-day.capacity.write") },
    ]);
  });

  it("blames both if the table is short as well", () => {
    const table = throttle(healthy({ capacity: 100 }), { index: "by-day", reason: SHORT, units: 100 });
    throttle(table, { reason: SHORT, units: 100 });
    expect(kinds(table)).toEqual(["high throttled-without-scaling", "high index-starves-table"]);
  });

  it("does not take an index's throttled reads to starve the table", () => {
    const table = throttle(healthy({ capacity: 100 }), { index: "by-day", side: "read", reason: SHORT, units: 100 });
    expect(kinds(table)).toEqual(["high throttled-without-scaling"]);
  });
});

it("takes items to keep their size in minutes for which no successful call is recorded", () => {
  // Items of 20 units: 60 a minute are served, in every minute. In the last 100, 3 more a minute are throttled.
  const table = throttle(healthy(), { reason: HOT, events: 3, minutes: [2780, 2880] });
  put(table, { name: "SuccessfulRequestLatency", stat: "SampleCount", operation: "PutItem" }, 60, [0, 2700]);
  expect(findings(table)).toMatchObject([
    { kind: "hot-key", severity: "high", evidence: expect.stringContaining("4.8% in the hour") },
  ]);
});

describe("limits", () => {
  const busy = (table, units, minutes = [100, 103]) => consume(table, { units, minutes });

  it("finds use near auto scaling's maximum, fixed capacity or an index's on-demand maximum", () => {
    expect(findings(busy(healthy(SCALED), 330))).toMatchObject([
      { kind: "near-maximum", evidence: expect.stringContaining("peaked at 330 at 2027-01-13 01:40 UTC") },
    ]);
    expect(kinds(busy(healthy({ capacity: 100 }), 85))).toEqual(["medium near-maximum"]);
    const table = healthy();
    table.live.table.GlobalSecondaryIndexes[0].OnDemandThroughput = { MaxReadRequestUnits: 22 };
    expect(findings(table)).toMatchObject([{ kind: "near-maximum", index: "by-day", side: "read" }]);
  });

  it("lets pass a peak of two minutes, use of 80%, and a peak that a schedule makes room for", () => {
    expect(kinds(busy(healthy(SCALED), 390, [100, 102]))).toEqual([]);
    expect(kinds(busy(healthy(SCALED), 320))).toEqual([]);
    const table = busy(healthy(SCALED), 390);
    const action = { ScheduledActionName: "sale", Schedule: "cron(0 1 * * ? *)" };
    table.live.schedules = [
      { ...table.live.targets[1], ...action, ScalableTargetAction: { MinCapacity: 500, MaxCapacity: 900 } },
    ];
    expect(kinds(table)).toEqual([]);
  });

  it("finds use or provisioned units near the quota for one table", () => {
    expect(kinds(busy(healthy(), 33_000))).toEqual(["medium near-table-quota"]);
    const table = healthy({ capacity: 100 });
    table.live.table.ProvisionedThroughput.ReadCapacityUnits = 35_000;
    expect(findings(table)).toMatchObject([{ kind: "near-table-quota", side: "read" }]);
  });

  it("tells of the account's quota the tables that fill it or that it holds back", () => {
    const full = { ...REGION, provisionedUnits: { read: 1000, write: 79_500 } };
    expect(kinds(healthy({ capacity: 10_000 }), full)).toEqual(["medium near-account-quota"]);
    expect(kinds(healthy(SCALED), full)).toEqual(["medium near-account-quota"]);
    expect([kinds(healthy({ capacity: 100 }), full), kinds(healthy(), full)]).toEqual([[], []]);
  });
});

describe("use", () => {
  /** With `days` of zeros, and no points before them. */
  function idle(table, days, isIdle = () => true) {
    for (const use of table.dailyUse) {
      use.units.fill(NaN, 0, 30 - days);
      if (!isIdle(use)) continue;
      use.units.fill(0, 30 - days);
      consume(table, { index: use.index, side: use.side, units: 0 });
    }
    return table;
  }
  const isIndexRead = ({ index, side }) => index && side === "read";

  it("finds an unused table once, with its cost, and asks no alarm for it", () => {
    // 200 units of each side for 730 hours.
    expect(findings({ ...idle(healthy({ capacity: 100 }), 30), alarms: [] })).toMatchObject([
      { kind: "unused-table", evidence: expect.stringContaining("$113.88 a month") },
    ]);
  });

  it("judges age by the older of the metrics and the table's creation", () => {
    const created = (daysAgo, days) => {
      const table = idle(healthy(), days);
      table.live.table.CreationDateTime = new Date(NOW_MS - daysAgo * DAY_MS);
      return kinds(table);
    };
    expect([created(0, 30), created(90, 5), created(20, 20)]).toEqual([["low unused-table"], ["low unused-table"], []]);
  });

  it("counts one request, and today's, as use", () => {
    const once = idle(healthy(), 30);
    once.dailyUse[2].units[0] = 0.5;
    expect(kinds(once)).toEqual([]);
    expect(kinds(consume(idle(healthy(), 30), { index: "by-day", side: "read", units: 1, minutes: [2879] }))).toEqual(
      [],
    );
  });

  it("finds an index that is written and never read, unless it is new", () => {
    expect(findings(idle(healthy(), 30, isIndexRead))).toMatchObject([{ kind: "unused-index", index: "by-day" }]);
    expect(kinds(idle(healthy(), 10, isIndexRead))).toEqual([]);
  });

  it("counts the writes that an unused index takes on demand", () => {
    const table = consume(idle(healthy(), 30, isIndexRead), { index: "by-day", units: 150 });
    table.live.table.GlobalSecondaryIndexes[0].IndexSizeBytes = 7.5 * 2 ** 30;
    expect(findings(table)[0].evidence).toContain("$248.25 a month");
  });

  it.each([
    [{ VectorIndexes: [{ IndexName: "similar" }] }, []],
    [{ GlobalTableVersion: "2017.11.29" }, ["low legacy-global-table"]],
    [{ TableStatus: "ARCHIVED" }, ["high archived"]],
  ])("says what a table is that only looks unused: %j", (described, expected) => {
    const table = idle(healthy(), 30);
    Object.assign(table.live.table, described);
    if (described.TableStatus) table.unread.push("pointInTimeRecovery could not be read (TableNotFoundException).");
    expect(kinds(table)).toEqual(expected);
  });

  it("calls nothing unused that has a replica", () => {
    const tables = [idle(healthy(), 30), idle(healthy(), 30, isIndexRead)];
    for (const { live } of tables) live.table.Replicas = [{ RegionName: "eu-west-1" }];
    expect(tables.map((table) => kinds(table))).toEqual([[], []]);
  });

  it("takes no points at all for unknown", () => {
    const table = idle(healthy(), 0);
    table.history.metrics = [];
    expect(kinds(table)).toEqual(["unknown no-metrics"]);
    const partly = healthy();
    partly.dailyUse[2].units.fill(NaN);
    partly.history.metrics = partly.history.metrics.filter(({ index }) => !index);
    expect(findings(partly)).toMatchObject([{ kind: "no-metrics", title: expect.stringContaining("index by-day") }]);
  });
});

describe("what could not be read", () => {
  it("is unknown, for a whole table", () => {
    expect(findings({ name: "orders", region: "us-east-1", error: "Access was denied" })).toMatchObject([
      { kind: "unread", severity: "unknown", evidence: "Access was denied." },
    ]);
  });

  it("is no finding where only the config needs it", () => {
    const table = healthy();
    table.unread.push("kinesis could not be read (Denied).", "The key's manager could not be read (Denied).");
    expect(findings(table)).toEqual([]);
  });

  it.each([
    ["recovery", (table) => delete table.live.recovery],
    ["auto scaling", (table) => delete table.live.targets],
    ["throttling", (table) => delete table.history],
    ["alarms", (table) => delete table.alarms],
    ["who hears arn:aws:sns:", (table) => delete table.topics],
    ["the account's quotas", (_, region) => delete region.quotas],
  ])("is unknown, and neither fine nor a fault: %s", (check, lose) => {
    const [table, region] = [healthy(SCALED), { ...REGION }];
    lose(table, region);
    expect(findings(table, region)).toMatchObject([
      { severity: "unknown", evidence: expect.stringContaining(`Not checked: ${check}`) },
    ]);
  });
});

it("says of traffic from files only what it shows", () => {
  const { name, region, history } = healthy();
  const table = { name, region, history, unread: [], notes: [] };
  expect(kinds(table, { prices: REGION.prices })).toEqual([]);
  const [finding, ...others] = findings(throttle(table, { reason: HOT }), { prices: REGION.prices });
  expect([finding.kind, others]).toEqual(["hot-key", []]);
  expect(finding.fix).not.toContain("aws ");
});

it("keeps names as single words in commands", () => {
  const [name, index] = ["-a b;$(c)'", 'd.e"`f`'];
  const table = throttle(healthy({ capacity: 100, name, index }), { index, reason: SHORT, units: 100 });
  const [{ fix }] = findings(table);
  const words = split(fix.slice(fix.indexOf("aws ")));
  expect(words).toContain(`--table-name=${name}`);
  expect(JSON.parse(words.at(-1))).toEqual([
    { Update: { IndexName: index, ProvisionedThroughput: { ReadCapacityUnits: 100, WriteCapacityUnits: 230 } } },
  ]);
  expect(fix).toContain(`indexes[${JSON.stringify(index)}].capacity.write`);
});
