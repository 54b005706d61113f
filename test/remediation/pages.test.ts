import { describe, expect, it } from "vitest";
import { tableDashboardName } from "../../model/names";
import { encodeMute } from "../../model/records/remediation";
import {
  Account,
  accountWith,
  CAPACITY,
  contextOf,
  failWith,
  KEEPER,
  metricOf,
  PAGE_TOPIC,
  raisedAccount,
} from "./account";

const KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab";
const FAR_TOPIC = "arn:aws:sns:eu-west-1:123456789012:pager";

async function ticks(account, count) {
  for (let i = 0; i < count; i++) await account.tick();
}

describe("a page", () => {
  it("gives the table, the cause, what was done, its cost, the next step and links", async () => {
    const account = await raisedAccount();
    account.fire("throttling", "read");
    await ticks(account, 3);
    expect(account.pages()).toEqual([]);
    await account.tick();
    const [{ Subject, Message }] = account.pages();
    expect(Subject).toBe("ALARM: PAGE orders: throttled, short of capacity");
    expect(Message).toContain('Table orders ("orders" in shop/prod, us-east-1)');
    expect(Message).toContain("demand reached about 2,000 units a second, and 2,858 are provisioned");
    expect(Message).toContain(
      "Raised the auto scaling minimum for reads on the table to 2,858 units until 2027-01-05 11:00 UTC",
    );
    expect(Message).toContain(`$${((2858 - 200) * 0.00013).toFixed(2)} an hour`);
    expect(Message).toContain("Next step\n- Check that the throttling stops");
    expect(Message).toMatch(new RegExp(`Dashboard: https://\\S+${tableDashboardName(KEEPER, "orders")}\nStatus: `));
  });

  it("ends with its runbook, with commands for this table and only the steps that apply to it", async () => {
    const account = await raisedAccount();
    account.fire("throttling", "read");
    await ticks(account, 4);
    const [, runbook] = account.pages()[0].Message.split("\n\nRunbook: Throttling\n");
    expect(runbook).toMatch(
      /^ {3}tablekeeper raise orders --read UNITS --minutes 60 --past-max --region us-east-1 --control-table shop-prod-main-control-\w{8}$/m,
    );
    expect(runbook).not.toMatch(/on-demand|[`*$]/i);
  });

  it("is one for all the alarms of one cause, however they flap, and is followed by one recovery", async () => {
    const account = accountWith();
    for (let round = 0; round < 4; round++) {
      account.fire("systemErrors", "read");
      if (round > 0) account.fire("systemErrors", "write");
      await ticks(account, 2);
      account.alarms.clear();
      await ticks(account, 4);
    }
    expect(account.events()).toEqual(["opened"]);
    await ticks(account, 30);
    expect(account.events()).toEqual(["opened", "recovered"]);
    expect(new Set(account.pages().map(({ pager }) => pager.incident)).size).toBe(1);
  });

  it("goes out for a new alarm that would otherwise hide behind an incident of hours", async () => {
    const account = accountWith();
    account.fire("throttling", "read");
    await account.run();
    await account.tick(180);
    account.fire("systemErrors", "read");
    await ticks(account, 3);
    expect(account.events()).toEqual(["opened", "escalated"]);
  });

  it.each([[3, ["opened", "recovered"]]])(
    "for throttling that touches %d minutes is: %j, and the floor rises",
    async (minutes, events) => {
      const account = accountWith({ alarms: { throttling: { pageOn: "both" } } });
      for (let i = 1; i <= 15; i++) {
        account.nowMs += 60_000;
        account.offer("read", i <= minutes ? 900 : 100);
        if (i === 2) account.fire("throttling", "read");
        if (i === minutes + 3) account.alarms.clear();
        expect(metricOf(await account.run(), "RemediationHeartbeat")).toBe(1);
        if (i < 12) expect(account.target("read").min > 200).toBe(i >= 2);
      }
      expect(account.events()).toEqual(events);
    },
  );

  it("does not wait for a raise while remediation cannot see what it does", async () => {
    const account = await raisedAccount();
    account.fire("throttling", "read");
    account.overrides.GetMetricData = failWith("Throttling");
    await account.tick();
    expect(account.events()).toEqual(["opened"]);
  });

  it("is a ticket if the raise cures the shortage in time, but not twice in six hours", async () => {
    const account = await raisedAccount();
    await ticks(account, 10);
    expect([account.events(), account.tickets().length]).toEqual([[], 1]);
    account.offer("read", 3500);
    account.fire("throttling", "read");
    await account.run();
    expect(account.events()).toEqual(["opened"]);
  });

  it("gives a raise command that works as it is pasted", async () => {
    const account = accountWith();
    Object.assign(account.target("read"), { min: 4000, units: 4000 });
    account.offer("read", 7000);
    account.fire("throttling", "read");
    await account.run();
    const flags = `--region us-east-1 --control-table ${account.settings.controlTable}`;
    expect(account.pages()[0].Message).toContain(
      `tablekeeper raise orders --read 10000 --minutes 60 --past-max ${flags}\n`,
    );
  });

  it.each([
    [
      { TableStatus: "INACCESSIBLE_ENCRYPTION_CREDENTIALS", SSEDescription: { KMSMasterKeyArn: KEY } },
      { kmsKeyArn: KEY },
      4,
    ],
    [{ TableStatus: "INACCESSIBLE_ENCRYPTION_CREDENTIALS", SSEDescription: { KMSMasterKeyArn: KEY } }, {}, 24],
    [
      {
        Replicas: [
          { RegionName: "eu-west-1", ReplicaStatus: "INACCESSIBLE_ENCRYPTION_CREDENTIALS", KMSMasterKeyId: KEY },
        ],
      },
      {},
      24,
    ],
  ])("names a KMS key that DynamoDB cannot use, and stays open until it can: %j %j", async (Table, config, minutes) => {
    const account = accountWith(config);
    account.overrides.DescribeTable = () => ({ Table });
    await ticks(account, minutes);
    expect(account.pages()[0].Message).toContain(`cannot use the KMS key ${KEY}`);
    await ticks(account, 100);
    expect(account.events()).toEqual(["opened"]);
    account.overrides = {};
    await ticks(account, 48);
    expect(account.events()).toEqual(["opened", "recovered"]);
  });

  it("of CloudWatch's own is followed by a reminder if its alarm is still on after a mute", async () => {
    const account = accountWith();
    const AlarmName = "shop/prod/main/canaryFailing";
    account.alarms.set(AlarmName, { AlarmName, StateValue: "ALARM", AlarmActions: ["x"], OKActions: ["x"] });
    await ticks(account, 5);
    account.control.PutItem({ Item: encodeMute({ untilMs: account.nowMs + 10.5 * 60_000 }) });
    await ticks(account, 10);
    expect(account.published).toEqual([]);
    await ticks(account, 5);
    expect(account.published.map(({ Subject }) => Subject)).toEqual([
      "ALARM: REMINDER shop/prod/main: canaryFailing alarm",
    ]);
  });

  it("goes to its table's own route, and is held back by no other route's page", async () => {
    const account = accountWith().add({ ...contextOf("carts"), topics: { page: [FAR_TOPIC] } });
    for (const name of ["orders", "carts"]) {
      account.fire("systemErrors", "read", undefined, name);
      await account.tick();
    }
    const sent = account.published.map(({ TopicArn, pager }) => [TopicArn, pager.table]);
    expect(sent).toEqual([
      [PAGE_TOPIC, "orders"],
      [FAR_TOPIC, "carts"],
    ]);
  });

  it.each([
    ["no series", undefined],
    ["its operation alone", {}],
    ["a third dimension", { Verb: "PartiQLSelect" }],
  ])("gives the true share of a table that is read through PartiQL, whose calls have %s", async (_, third) => {
    for (const [throttled, subjects] of [
      [5, []],
      [2500, ["ALARM: PAGE orders: 20% of reads throttled"]],
    ]) {
      const account = new Account().add(contextOf("orders", { alarms: {} }));
      const table = { TableName: "orders" };
      account.fire("throttling", "read");
      for (let i = 0; i < 20; i++) {
        account.putMetric("ConsumedReadCapacityUnits", table, account.nowMs, 10_000);
        account.putMetric("ReadThrottleEvents", table, account.nowMs, throttled);
        if (third)
          account.putMetric(
            "SuccessfulRequestLatency",
            { ...table, Operation: "ExecuteStatement", ...third },
            account.nowMs,
            4,
            10_000,
          );
        await account.tick();
      }
      expect(account.published.map(({ Subject }) => Subject.split(",")[0])).toEqual(subjects);
    }
  });

  it("is not sent for an alarm that opens its own ticket", async () => {
    const account = accountWith();
    account.fire("capacity", "read");
    await ticks(account, 3);
    expect(account.published).toEqual([]);
    expect(account.inputs("GetMetricData")).toEqual([]);
  });

  it("reaches a pager as an alarm that its recovery closes, and a second page as another alarm", async () => {
    const account = accountWith();
    account.fire("throttling", "read");
    await account.run();
    await ticks(account, 10);
    account.fire("systemErrors", "read");
    await account.tick();
    account.alarms.clear();
    await ticks(account, 7);
    const pages = account.pages();
    expect(pages.map(({ pager }) => pager.NewStateValue)).toEqual(["ALARM", "ALARM", "OK"]);
    for (const { Subject, Message, pager } of pages) {
      expect(Subject).toBe(`${pager.NewStateValue}: ${pager.NewStateReason}`);
      expect(pager).toMatchObject({ AlarmDescription: Message, table: "orders" });
    }
    const [first, second, recovery] = pages.map(({ pager }) => pager.AlarmName);
    expect(recovery).toBe(first);
    expect(second).not.toBe(first);
    expect(pages[2].pager.closes).toEqual([first, second]);
  });

  it("has a subject that SNS takes when the table's name is 255 characters", async () => {
    const name = `${"a".repeat(250)}-tail`;
    const account = new Account().add({ ...contextOf(name, { capacity: CAPACITY }), key: "long" });
    account.fire("throttling", "read", undefined, name);
    await account.run();
    expect(account.pages()[0].Subject).toMatch(/^ALARM: PAGE \.\.\.a+-tail: throttled, cause not yet known$/);
  });

  it("goes out for an alarm whose config record is missing or damaged", async () => {
    const account = accountWith();
    account.control.PutItem({ Item: { pk: { S: "config" }, sk: { S: "orders" }, context: { S: "{" } } });
    account.fire("throttling", "read");
    const { failures } = await account.run();
    expect(account.pages()[0].Message).toContain(account.alarm("throttling", "read").AlarmName);
    expect(failures[0].error.message).toContain('"orders"');
  });
});

describe("a page that cannot be sent", () => {
  it("stops the heartbeat, outlasts its alarm, and arrives before its recovery", async () => {
    const account = accountWith();
    account.overrides.Publish = failWith("KMSAccessDeniedException");
    account.fire("systemErrors", "read");
    for (let i = 0; i < 20; i++) {
      expect(metricOf(await account.tick(), "RemediationHeartbeat")).toBeUndefined();
      account.alarms.clear();
    }
    account.overrides = {};
    expect(metricOf(await account.tick(), "RemediationHeartbeat")).toBe(1);
    expect(account.events()).toEqual(["opened", "recovered"]);
  });

  it("to one topic, in another region, is not repeated to the others", async () => {
    const account = accountWith();
    account.settings.topics.page.unshift(FAR_TOPIC);
    account.overrides.Publish = ({ TopicArn }) => (TopicArn === FAR_TOPIC ? failWith("InternalError")() : undefined);
    account.fire("systemErrors", "read");
    await ticks(account, 3);
    account.overrides = {};
    await ticks(account, 3);
    expect(account.published.map(({ TopicArn }) => TopicArn)).toEqual([PAGE_TOPIC, FAR_TOPIC]);
  });

  it("is not masked by the heartbeat of a run that finds the record held", async () => {
    const account = accountWith();
    account.fire("systemErrors", "read");
    await new Promise((reached) =>
      account.run(async (operation, ...rest) =>
        operation === "Publish" ? new Promise(reached) : account.answer(operation, ...rest),
      ),
    );
    expect(metricOf(await account.tick(0.5), "RemediationHeartbeat")).toBeUndefined();
    expect(metricOf(await account.tick(0.5), "RemediationHeartbeat")).toBe(1);
    expect(account.events()).toEqual(["opened"]);
  });

  it("because the control table refuses writes stops the heartbeat, and no floor rises", async () => {
    const account = accountWith();
    account.overrides.PutItem = failWith("InternalServerError");
    account.fire("throttling", "read");
    expect(metricOf(await account.run(), "RemediationHeartbeat")).toBeUndefined();
    expect(account.floorsSent()).toEqual([]);
  });

  it("for days on end does not make the record outgrow an item", async () => {
    const account = accountWith();
    account.overrides.Publish = failWith("AuthorizationError");
    for (let i = 0; i < 100; i++) {
      account.fire("systemErrors", "read");
      await account.tick(90);
      account.alarms.clear();
      await account.tick();
      await account.tick(5);
    }
    expect(account.records("remediation")[0].state.S.length).toBeLessThan(20_000);
    expect(account.history().filter(({ action }) => action === "notified")).toHaveLength(200);
  });
});

describe("a run", () => {
  it("reads only records, config and alarms when all is quiet", async () => {
    const account = accountWith();
    expect(metricOf(await account.run(), "RemediationHeartbeat")).toBe(1);
    expect(account.calls.map(({ operation }) => operation)).toEqual(["Query", "Query", "DescribeAlarms"]);
  });

  it("goes on with other tables when one cannot be read and another's record is damaged", async () => {
    const account = accountWith();
    for (const name of ["broken", "damaged"]) account.add(contextOf(name, { capacity: CAPACITY }));
    const damaged = { pk: { S: "remediation" }, sk: { S: "table#damaged" }, state: { S: "[]" } };
    account.control.PutItem({ Item: damaged });
    account.overrides.DescribeTable = ({ TableName }) =>
      TableName === "broken" ? failWith("InternalServerError")() : undefined;
    for (const name of account.tables.keys()) account.fire("throttling", "read", undefined, name);
    const report = await account.run();
    expect(account.target("read").min).toBe(240);
    expect(account.pages().map(({ Subject }) => Subject)).toEqual([expect.stringContaining("and 2 others")]);
    expect(report.failures.map(({ tableName }) => tableName).sort()).toEqual(["broken", "damaged"]);
    expect(account.records("remediation")).toContainEqual(damaged);
  });

  it("goes on with other tables when one's config cannot be made into alarms", async () => {
    const account = accountWith().configure({ ...contextOf("odd"), spec: {} });
    account.fire("throttling", "read");
    expect((await account.run()).failures).toHaveLength(1);
    expect(account.target("read").min).toBe(240);
  });

  it("answers the events of ten seconds all at once, and vouches for nothing if another has", async () => {
    const account = accountWith().add(contextOf("carts", { capacity: CAPACITY }));
    for (const name of account.tables.keys()) account.fire("throttling", "read", undefined, name);
    const reports = [];
    for (const name of account.alarms.keys()) reports.push(await account.run(undefined, name));
    expect(account.pages().map(({ Subject }) => Subject)).toEqual([expect.stringContaining("and 1 other")]);
    expect(account.inputs("DescribeAlarms").filter(({ StateValue }) => StateValue)).toHaveLength(1);
    expect(reports.map((report) => metricOf(report, "RemediationHeartbeat"))).toEqual([1, undefined]);
  });

  it("that a late event started does nothing about an alarm that has cleared", async () => {
    const account = accountWith();
    await account.run(undefined, account.alarm("throttling", "read").AlarmName);
    expect([account.floorsSent(), account.published]).toEqual([[], []]);
  });

  it("pages at home while a replica's region does not answer, and sends that region no heartbeat", async () => {
    const account = new Account().add(contextOf("orders", { replicas: ["eu-west-1", "ap-southeast-2"], alarms: {} }));
    const send = async (operation, input, region) =>
      region === "eu-west-1" ? failWith("TimeoutError")() : account.answer(operation, input, region);
    account.fire("systemErrors", "read");
    for (const minutesAgo of [1, 2, 3]) {
      account.putMetric(
        "SystemErrors",
        { TableName: "orders", Operation: "GetItem" },
        account.nowMs - minutesAgo * 60_000,
        60,
      );
    }
    expect(metricOf(await account.run(send), "RemediationHeartbeat")).toBe(1);
    expect(account.events()).toEqual(["opened"]);
    expect(account.calls.filter(({ operation }) => operation === "PutMetricData")).toMatchObject([
      { region: "ap-southeast-2" },
    ]);
  });

  it("that cannot read the metrics behind an alarm withholds its heartbeat, so that CloudWatch pages", async () => {
    const account = accountWith({ alarms: {} });
    account.fire("systemErrors", "read");
    account.overrides.GetMetricData = failWith("InternalServiceError");
    expect(metricOf(await account.run(), "RemediationHeartbeat")).toBeUndefined();
  });

  it("pages although the mute rules cannot be read", async () => {
    const account = accountWith();
    account.fire("systemErrors", "read");
    account.overrides.ListAlarmMuteRules = failWith("AccessDenied");
    expect((await account.run()).failures).toHaveLength(1);
    expect(account.events()).toEqual(["opened"]);
  });

  it("reads every page of alarms", async () => {
    const account = accountWith();
    account.overrides.DescribeAlarms = ({ NextToken }) =>
      NextToken ? { MetricAlarms: [account.alarm("throttling", "read")] } : { MetricAlarms: [], NextToken: "more" };
    await account.run();
    expect(account.events()).toEqual(["opened"]);
  });
});
