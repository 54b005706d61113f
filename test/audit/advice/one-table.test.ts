import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { conclude } from "../../../tools/audit/conclude";
import { examineTable } from "../../../tools/audit/judge-table";
import { readSaved } from "../../../tools/audit/read/saved";
import { sampleAccount } from "../../../tools/audit/sample";
import { plannedTableOf } from "../../../tools/audit/stack";
import { END_MS } from "../no-harm/accounts";
import { collect } from "../reading/fake-aws";
import { advise, audit, changesOf, DAY, during, fixed, REGION, scaled, TERMS, tableWith } from "./tables";

const ofDay = (ago) => (END_MS / 60_000 - ago) % DAY;
const fromFiles = ({ name, region, history }, ...sides) => {
  const metrics = history.metrics.filter((one) => sides.some((Side) => one.name.includes(Side)));
  return { name, region, history: { ...history, metrics }, unread: [], notes: [] };
};

describe("ordinary traffic", () => {
  test("that is steady leaves on-demand, with alarms that are counted and listed", () => {
    const advice = advise(tableWith({ reads: 500 }));
    expect(changesOf(advice)).toEqual([
      "billing on-demand provisioned",
      ...["capacity.read.min null 500", "capacity.read.max null 5000", "capacity.read.target null 80"],
      "capacity.read.units null 630",
      ...["capacity.write.min null 1", "capacity.write.max null 100", "capacity.write.target null 70"],
      "capacity.write.units null 1",
      "monitoring off alarms",
    ]);
    // 500 reads a second are 1,314 million a month, and need 625 units at 80%, which cost $59 before the margin.
    expect([advice.nowUsd, advice.capacityUsd]).toEqual([164.5, expect.closeTo(62, 0)]);
    expect(advice.monitoringUsd).toBeGreaterThan(2);
    expect(advice.savedUsd).toBeCloseTo(164.5 - 0.25 - advice.capacityUsd - advice.monitoringUsd);
  });

  test("stays on demand with rare spikes, for a small saving, or without monitoring", () => {
    const spiky = advise(tableWith({ reads: (ago) => (ago % 997 < 2 ? 9000 : 150) }));
    expect(spiky.choices.find(({ name }) => name.includes("70%")).failedPercent).toBeGreaterThan(5);
    const [small, steady] = [tableWith({ reads: 100 }), tableWith({ reads: 500 })];
    const kept = [spiky, advise(small), advise(steady, { minSavingUsd: 150 }), advise(steady, { monitoring: "off" })];
    expect(kept.map(({ changes, savedUsd }) => [changes, savedUsd])).toEqual(Array(4).fill([[], 0]));
    expect(advise(small, { minSavingUsd: 5 })).toMatchObject({ billing: "provisioned", monitoring: "alarms" });
  });

  test("has a schedule go ahead of a nightly job", () => {
    const { config, choices } = advise(tableWith({ reads: (ago) => (Math.floor(ofDay(ago) / 60) === 2 ? 3000 : 200) }));
    expect(config.capacity.read.schedules).toEqual({
      "up-0150": { cron: "50 1 * * ? *", timezone: "UTC", min: 3900 },
      "down-0300": { cron: "0 3 * * ? *", timezone: "UTC", min: config.capacity.read.min },
    });
    expect(choices.find(({ isAdvised }) => isAdvised).worseFailedPercent).toBe(0);
    expect(plannedTableOf({ key: "t", region: "us-east-1", config, mode: "tables", monitoring: "off" })).toBeDefined();
  });

  test("stays on demand if it stops dead between jobs, since auto scaling may then keep the job's capacity", () => {
    expect(advise(tableWith({ writes: (ago) => (ofDay(ago) < 360 ? 1000 : 0) })).changes).toEqual([]);
  });

  test("keeps to the budget in a worse week, and a looser budget costs less", () => {
    const table = tableWith({ reads: (ago) => (ago % 611 < 5 ? 3000 : 800) });
    const [tight, loose] = [0.01, 5].map((budgetPercent) => advise(table, { budgetPercent }));
    const worse = ({ choices }) => choices.find(({ isAdvised }) => isAdvised).worseFailedPercent;
    expect([worse(tight) <= 0.01, worse(loose) > 0.01, worse(loose) <= 5]).toEqual([true, true, true]);
    expect(loose.monthlyUsd).toBeLessThan(0.8 * tight.monthlyUsd);
  });

  test("is priced by the region's prices, less a discount", () => {
    const dear = { standard: { read: 0.0013, write: 0.0065 }, "infrequent-access": { read: 0.0016, write: 0.0081 } };
    const table = tableWith({ reads: 500 });
    expect(advise(table, {}, { prices: { ...REGION.prices, provisionedUnitHour: dear } }).changes).toEqual([]);
    expect(advise(table, { discountPercent: 20 }).nowUsd).toBe(131.6);
  });

  test("has optional monitoring and recovery priced apart, and its config turns no recovery on", () => {
    const advice = advise(tableWith({ reads: 2000, gigabytes: 20_480, hasRecovery: false }));
    expect(advice.config).toMatchObject({ tableClass: "infrequent-access", pointInTimeRecovery: false });
    expect(advice.extras).toEqual([
      { setting: "monitoring", from: "alarms", to: "full", monthlyUsd: expect.any(Number) },
      { setting: "pointInTimeRecovery", from: false, to: true, monthlyUsd: 4096 },
    ]);
    expect(advice.monitoringUsd).toBeLessThan(advice.extras[0].monthlyUsd);
  });

  test("of which only the reads were given gets no advice about writes", () => {
    const { config, changes, notes, savedUsd } = advise(fromFiles(tableWith({ reads: 500 }), "Read"));
    expect([Object.keys(config.capacity), savedUsd]).toEqual([["read"], undefined]);
    expect(JSON.stringify(changes)).not.toContain("write");
    expect(notes.join()).toContain("--writes");
  });
});

describe("what a table costs and fails now", () => {
  test.each([
    [{}, "has no traffic"],
    [{ disableScaleIn: true }, "DisableScaleIn"],
    [{ suspended: true }, "suspended"],
  ])("is what was recorded, where scaling is stuck high: %j", (more, why) => {
    const [{ advice, findings }] = audit([
      tableWith({ reads: 1, read: fixed(5), write: scaled(1, 4000, { units: 3000, ...more }) }),
    ]);
    expect([Math.round(advice.nowUsd), advice.savedUsd > 1400]).toEqual([1425, true]);
    expect(findings).toMatchObject([
      { kind: "stuck-capacity", severity: "medium", evidence: expect.stringContaining(why) },
    ]);
  });

  test.each([
    [{ suspended: true }, "scaling out is suspended", "capacity.read.suspended true false"],
    [{ target: undefined }, "no auto scaling policy", "capacity.read.target null 80"],
  ])("is what was recorded, where scaling is stuck low: %j", (more, why, change) => {
    const [{ advice, findings }] = audit([tableWith({ reads: 1000, read: scaled(1, 4000, { units: 700, ...more }) })]);
    expect(advice.summary).toMatch(/ and 30% now\.$/);
    expect(findings).toMatchObject([{ severity: "high", evidence: expect.stringContaining(why) }]);
    expect(changesOf(advice)).toContain(change);
  });

  test("is today's fixed capacity, so that advice that was applied is not claimed again", () => {
    const table = tableWith({ reads: 700, read: fixed(1000) });
    table.history.metrics.find(({ name }) => name.startsWith("ProvisionedRead")).values.fill(8000, 0, 12 * DAY);
    expect(Math.round(advise(table).nowUsd)).toBe(96);
  });
});

describe("the older months", () => {
  const peak = during(22, 21, 2030, 70);

  test("keep a maximum, and their peak is named", () => {
    const advice = advise(tableWith({ writes: peak, read: fixed(1), write: scaled(1000, 20_000), days: 30 }));
    expect(advice.config.capacity?.write.max ?? Infinity).toBeGreaterThanOrEqual(20_000);
    expect(advice.notes.join()).toMatch(/Writes to the table peaked in the hour from 2027-02-15 .* 29 times/);
  });

  test("keep a table on demand whose monthly burst auto scaling would miss, and give a gentle peak room", () => {
    expect(advise(tableWith({ writes: during(20, 19.99, 20_000, 200), days: 30 })).changes).toEqual([]);
    const gentle = (ago) => 200 + 5000 * Math.max(0, 1 - Math.abs(ago - 20 * DAY) / (2 * DAY)) ** 2;
    expect(advise(tableWith({ writes: gentle, days: 30 })).config.capacity.write.max).toBeGreaterThan(10_000);
  });

  test("lower the saving that is claimed, where they would have saved less", () => {
    const advice = advise(tableWith({ writes: during(16, 0, 1000, 250), days: 64 }));
    const recent = advise(tableWith({ writes: 1000 }));
    expect([advice.nowUsd, advice.savedUsd < 0.5 * recent.savedUsd]).toEqual([recent.nowUsd, true]);
  });

  test("count against settings that throttle every month, and not against those that throttled once", () => {
    const monthly = (ago) => (Math.floor(ago / DAY) % 30 === 20 ? 900 : 100);
    const [often, once] = [monthly, during(21, 20, 900, 100)].map((reads) =>
      advise(tableWith({ reads, read: scaled(100, 300), days: 60 })),
    );
    expect([often.changes.length > 0, once.changes]).toEqual([true, []]);
  });
});

test("a table that has never failed is not told to pay much more for a worse week", () => {
  const reads = (ago) => (Math.abs(ago - 20 * DAY) < 5 ? 39_000 : 1000);
  const [{ advice, findings }] = audit([tableWith({ reads, read: fixed(1100), days: 25 })]);
  expect(advice.changes).toEqual([]);
  expect(findings.at(-1)).toMatchObject({ kind: "over-budget", fix: expect.stringContaining('"On-demand", at $') });
});

test("a table's owner is named, in place of commands that would cause drift", () => {
  const table = tableWith({ reads: 1000, read: scaled(1, 700), hasRecovery: false });
  table.live.tags = [{ Key: "aws:cloudformation:stack-name", Value: "shop" }];
  const [{ owner, findings, stackFiles }] = audit([table]);
  expect(owner).toEqual({ tool: "CloudFormation", stack: "shop" });
  expect(findings).toHaveLength(2);
  for (const words of [...findings.map(({ fix }) => fix), stackFiles.adopt]) {
    expect(words).toContain('the CloudFormation stack "shop"');
    expect(words).not.toContain("aws ");
  }
});

test("an audit that release 0.2.0 saved is advised by its days", async () => {
  const account = await readSaved(join(__dirname, "..", "reading", "fixtures", "format-1-peak.audit"));
  const [table] = await collect(account);
  const { nowUsd, config, notes } = advise(table);
  // 1,000 write units and one read unit, a policy's alarms and a gigabyte.
  expect([table.history.minutes, Math.round(nowUsd), config.tableName]).toEqual([14 * DAY, 475, "orders"]);
  expect(config.capacity?.write.max ?? Infinity).toBeGreaterThanOrEqual(20_000);
  expect(notes.join()).toMatch(/peaked in the day from 2027-02-15 .* 29 times/);
});

describe("a schedule", () => {
  const withSchedule = (sale) => tableWith({ reads: 1, read: scaled(2000, 30_000, { schedules: { sale } }) });

  test("that has yet to run is kept", () => {
    const { config, notes } = advise(withSchedule({ at: "2027-03-16T06:00:00", min: 20_000 }));
    expect(config.capacity.read).toMatchObject({ max: 30_000, schedules: { sale: { min: 20_000 } } });
    expect(notes.join()).toContain('"sale" asks for 20,000 units');
  });

  test("that is over is in no config, where it would set its minimum again", async () => {
    const table = withSchedule({ at: "2026-11-27T06:00:00", min: 20_000 });
    table.live.targets[0].MinCapacity = 2000;
    const examined = await examineTable({ table, region: REGION, readAtMs: END_MS, terms: TERMS });
    expect(JSON.stringify(conclude([examined], TERMS)[0].pastes)).not.toContain("20000");
  });

  test("that is over, or whose traffic was recorded, does not keep a table provisioned", () => {
    const schedules = [{ at: "2026-11-27T06:00:00" }, { cron: "0 6 * * ? *" }];
    expect(schedules.map((when) => advise(withSchedule({ ...when, min: 2000 })).billing)).toEqual([
      "on-demand",
      "on-demand",
    ]);
  });
});

describe("there is no advice", () => {
  const changed = (shape, change) => () => {
    const table = tableWith(shape);
    change(table);
    return table;
  };
  const provisioned = { reads: 500, read: scaled(3000, 30_000) };

  test.each([
    ["fell from 1,000 units a second to 0", () => tableWith({ writes: during(3, 0, 0, 1000) })],
    ["such as a backfill", () => tableWith({ writes: during(9, 8, 5000, 20), read: fixed(1), write: scaled(5, 9000) })],
    [
      "rose from 0 units a second to 900",
      () => tableWith({ writes: during(2, 0, 900, 0), read: fixed(1), write: fixed(1200) }),
    ],
    ["it has 3 days", () => tableWith({ reads: 500, days: 3 })],
    ["no metric of its traffic", () => tableWith({ ...provisioned, unread: "metrics" })],
    ["vector index", changed({ reads: 500 }, ({ live }) => Object.assign(live.table, { VectorIndexes: [{}] }))],
    [
      "2017.11.29",
      changed({ reads: 500 }, ({ live }) => Object.assign(live.table, { GlobalTableVersion: "2017.11.29" })),
    ],
    ["status is PAUSED", changed({ reads: 500 }, ({ live }) => Object.assign(live.table, { TableStatus: "PAUSED" }))],
    [
      'scheduled scaling: "cap"',
      changed(provisioned, ({ live }) =>
        live.schedules.push({ ...live.targets[0], ScheduledActionName: "cap", Schedule: "rate(1 day)" }),
      ),
    ],
    [
      "more capacity than today's settings",
      changed({ reads: 500, read: scaled(500, 9000) }, ({ history }) =>
        history.metrics.at(-2).values.fill(8000, 0, 11 * DAY),
      ),
    ],
    [
      "should have served them",
      changed(provisioned, ({ history }) =>
        history.metrics.push({ name: "ReadThrottleEvents", stat: "Sum", values: new Float32Array(14 * DAY).fill(300) }),
      ),
    ],
  ])("where it cannot tell: %s", (why, table) => {
    const advice = advise(table());
    expect(advice).toMatchObject({ changes: [], savedUsd: undefined, noAdviceReason: expect.stringContaining(why) });
  });

  test.each(["targets", "policies", "schedules"])("and no config, where auto scaling's %s were not read", (unread) => {
    const [{ advice, stackFiles }] = audit([tableWith({ ...provisioned, unread })]);
    expect([advice.config, advice.changes, stackFiles, Math.floor(advice.nowUsd)]).toEqual([undefined, [], {}, 285]);
  });
});

test("a part that only a config needs leaves the changes, and no config that could remove it", () => {
  const [{ advice, stackFiles }] = audit([tableWith({ reads: 500, unread: "ttl" })]);
  expect([advice.billing, advice.config, Object.keys(stackFiles)]).toEqual(["provisioned", undefined, ["watch"]]);
});

test("the sample's starved index has one answer, in its finding, its changes and its config", async () => {
  for await (const table of sampleAccount().tables) {
    if (table.name !== "orders") continue;
    const [{ findings, advice }] = audit([table]);
    const { min, max, target } = advice.config.indexes["by-customer"].capacity.write;
    expect(advice.summary).toMatch(/^Add auto scaling/);
    expect(findings[0].evidence).toContain("Demand reached about 227 ");
    expect(findings[0].fix).toBe(
      `Add auto scaling, with min ${min}, max ${max.toLocaleString("en")} and target ${target} under indexes.by-customer.capacity.write.`,
    );
    expect(changesOf(advice)).toContain(`indexes.by-customer.capacity.write.max 190 ${max}`);
  }
  expect.assertions(4);
});
