import { tmpdir } from "node:os";
import { split } from "shlex";
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { backupName } from "../../model/backups";
import { encodeStageRecord } from "../../model/migration/stages";
import { controlTableName } from "../../model/names";
import { encodeConfigRecord } from "../../model/records/control";
import { emptyState, encodeState, stateKey } from "../../model/records/remediation";
import { originalName, restoredName } from "../../model/restored-names";
import { timeText } from "../../model/words";
import { readTime } from "../../tools/cli/restore/time-flag";
import { IDENTITY, PROVISIONED, tableOf } from "../alarms/contexts";
import { inProject } from "../support/plan";
import { runCommand } from "../support/run-command";
import { runs } from "../support/runs";
import { arnOf, fakeTable, NOW_SECONDS, startFakeAws } from "./fake-aws";

const OLD = "shop-prod-orders";
const AT_SECONDS = NOW_SECONDS - 3600;
const AT = timeText(new Date(AT_SECONDS * 1000));
const NEW = restoredName(OLD, new Date(AT));
const KEY = "arn:aws:kms:us-east-1:111122223333:key/a";
let aws;

beforeAll(async () => {
  aws = await startFakeAws();
  vi.stubEnv("AWS_ENDPOINT_URL", aws.endpoint);
  vi.stubEnv("AWS_MAX_ATTEMPTS", "1");
  process.chdir(tmpdir());
  vi.spyOn(process.stderr, "write").mockImplementation(() => true);
  vi.spyOn(console, "error").mockImplementation(() => {});
});
beforeEach(() => void aws.reset());
afterAll(() => aws.stop());

const run = async (...args) => (await runCommand("restore", ...args)).text;
const restore = async (...args) => JSON.parse(await run(...args, "--yes", "--json"));
const units = (ReadCapacityUnits) => ({ ProvisionedThroughput: { ReadCapacityUnits, WriteCapacityUnits: 10 } });
const index = (IndexName, AttributeName, read) => ({
  IndexName,
  KeySchema: [{ AttributeName, KeyType: "HASH" }],
  Projection: { ProjectionType: "ALL" },
  ...units(read),
});
const attributes = (...names) => names.map((AttributeName) => ({ AttributeName, AttributeType: "S" }));
const expiring = (...seconds) => seconds.map((fromNow) => ({ expires: { N: String(NOW_SECONDS + fromNow) } }));
const policyOn = (name) => JSON.stringify({ Resource: [arnOf(name), `${arnOf(name)}/index/*`, arnOf(`${OLD}-2`)] });

function addTable(described = {}, rest = {}, name = OLD) {
  const table = fakeTable(name, described, { recoveryDays: 7, ...rest });
  aws.tables.set(name, table);
  return table;
}

/** A table with every setting, whose indexes, key and capacity have changed since the moment to restore. */
function addFullTable() {
  const shape = { BillingModeSummary: { BillingMode: "PROVISIONED" }, TableSizeBytes: 100 * 2 ** 30 };
  const earlier = fakeTable(OLD, {
    ...shape,
    ...units(5),
    AttributeDefinitions: attributes("a", "b"),
    GlobalSecondaryIndexes: [index("kept", "a", 5), index("gone", "b", 5)],
  });
  const described = {
    ...shape,
    ...units(900),
    AttributeDefinitions: attributes("a", "c"),
    GlobalSecondaryIndexes: [index("kept", "a", 70), index("added", "c", 30)],
    SSEDescription: { KMSMasterKeyArn: KEY },
    StreamSpecification: { StreamEnabled: true, StreamViewType: "KEYS_ONLY" },
    DeletionProtectionEnabled: true,
    TableClassSummary: { TableClass: "STANDARD_INFREQUENT_ACCESS" },
  };
  const target = {
    ServiceNamespace: "dynamodb",
    ResourceId: `table/${OLD}`,
    ScalableDimension: "dynamodb:table:ReadCapacityUnits",
  };
  aws.scaling.targets.push({ ...target, MinCapacity: 900, MaxCapacity: 1000 });
  aws.scaling.policies.push({ ...target, PolicyName: "reads" });
  aws.scaling.schedules.push({ ...target, ScheduledActionName: "night" });
  return addTable(described, {
    earlier,
    ttl: "expires",
    tags: { team: "shop", "aws:cloudformation:stack-name": "x" },
    insights: { "": true, kept: true },
    kinesis: "arn:stream",
    policy: policyOn(OLD),
  });
}

function addKeeper(config = {}, context = {}, leases = []) {
  const record = { ...tableOf(config, { tableName: OLD }), ...context };
  const state = encodeState(stateKey(OLD), { state: { ...emptyState(), leases }, revision: "1", busyUntilMs: 0 });
  addTable({}, { items: [encodeConfigRecord(record), state] }, controlTableName(record.keeper));
}

function addBackup(BackupName, more = {}) {
  const BackupArn = `${arnOf(OLD)}/backup/${aws.backups.length}`;
  const summary = { TableName: OLD, BackupStatus: "AVAILABLE", BackupType: "USER", BackupCreationDateTime: AT_SECONDS };
  aws.backups.push({ ...summary, BackupName, BackupArn, table: fakeTable(OLD), ...more });
}

function addRecoveryPoint(more = {}) {
  const RecoveryPointArn = "arn:aws:backup:us-east-1:111122223333:recovery-point:1";
  const IamRoleArn = "arn:aws:iam::111122223333:role/theirs";
  const point = { RecoveryPointArn, IamRoleArn, Status: "COMPLETED", CreationDate: AT_SECONDS, table: fakeTable(OLD) };
  aws.points.push({ ...point, ResourceArn: arnOf(OLD), ...more });
  return RecoveryPointArn;
}

describe("a time", () => {
  it.each([
    "2027-01-05T10:02:00Z",
    " 2027-01-05 10:02 utc ",
    "2027-01-05t10:02:00.999z",
    "2027-01-05T05:02-05:00",
    "2027-01-05 15:32:00 +0530",
    "2027-01-05 12:02 UTC+02",
  ])("is read from %j", (text) => expect(readTime(text)).toEqual(new Date("2027-01-05T10:02:00Z")));

  it.each([
    ["2027-01-05 10:02", "no time zone, so it is ambiguous. Write 2027-01-05T10:02:00Z for UTC"],
    ["2027-01-05 10:02 CST", '"CST" is not UTC or an offset'],
    ["2027-02-30T10:02Z", "no such date"],
    ["2027-01-05", "Give a date, a time and a zone"],
    ["01/05/2027 10:02Z", "Give a date, a time and a zone"],
  ])("is refused as %j", (text, message) => expect(() => readTime(text)).toThrow(message));
});

it("gives a restore of a restore a name of the same length, which AWS accepts", () => {
  const first = restoredName("x".repeat(255), new Date(AT), "a".repeat(12));
  expect(first.length).toBeLessThanOrEqual(255);
  expect(restoredName(first, new Date(0), "b".repeat(12))).toHaveLength(first.length);
  expect(originalName(first)).toBe(originalName("x".repeat(255)));
});

it("shows the plan and cost, and changes nothing without a yes", async () => {
  addFullTable();
  const text = await run(OLD, "--to", AT, "--dry-run");
  // 100 GB at $0.10 and $0.20, 1,000 read units at $0.00016 an hour and 30 write units at $0.00081.
  expect(text).toContain("$15.00 once, then $164.54 a month");
  expect(text).toMatch(
    /Put back +stream, auto scaling, deletion protection, point-in-time recovery, tags, table class/,
  );
  await expect(run(OLD, "--to", AT)).rejects.toThrow("Nothing was changed");
  expect(aws.changes).toEqual([]);
});

it("waits for the restore, and gives the new table all that the old one has today", async () => {
  const old = addFullTable();
  const before = structuredClone(old);
  aws.pollsWhileRestoring = 2;
  aws.triesWhileTagsAreLocked = 1;
  await restore(OLD, "--to", AT);
  const { TableName, TableArn, CreationDateTime, AttributeDefinitions, ...settings } = old.described;
  expect(aws.tables.get(NEW)).toMatchObject({
    described: settings,
    ttl: "expires",
    recoveryDays: 7,
    tags: { team: "shop" },
    kinesis: old.kinesis,
    policy: policyOn(NEW),
  });
  expect(aws.tables.get(NEW).insights).toEqual(old.insights);
  for (const list of Object.values(aws.scaling)) expect(list[1]).toEqual({ ...list[0], ResourceId: `table/${NEW}` });
  expect(aws.changes[0].call.RestoreDateTime).toBe(AT_SECONDS);
  expect({ ...old, polls: 0 }).toEqual({ ...before, polls: 0 });
});

it("ends up the same when it is cut off after any change, and run again", async () => {
  const outcome = () => ({ table: { ...aws.tables.get(NEW), polls: 0 }, scaling: aws.scaling });
  addFullTable();
  await restore(OLD, "--to", AT);
  const [whole, count] = [outcome(), aws.changes.length];
  expect(count).toBeGreaterThan(15);
  for (let last = 1; last <= count; last += runs(4, 1)) {
    aws.reset();
    addFullTable();
    aws.afterChange = () => {
      if (aws.changes.length === last) throw new Error("cut off");
    };
    await expect(restore(OLD, "--to", AT)).rejects.toThrow("cut off");
    await restore(OLD, "--to", AT);
    expect(outcome()).toEqual(whole);
  }
});

it("leaves a finished restore as it is, whatever the old table has gained since", async () => {
  const old = addFullTable();
  await restore(OLD, "--to", AT);
  old.tags.team = "another";
  aws.changes = [];
  await restore(OLD, "--to", AT);
  expect(aws.changes).toEqual([]);
});

it("adds replicas, each with its own region's settings", async () => {
  const StreamSpecification = { StreamEnabled: true, StreamViewType: "NEW_AND_OLD_IMAGES" };
  addTable({ StreamSpecification, Replicas: [{ RegionName: "eu-west-1" }] });
  aws.replicas.set(OLD, fakeTable(OLD, { DeletionProtectionEnabled: true }, { recoveryDays: 3 }));
  await restore(OLD, "--to", AT);
  expect(aws.replicas.get(NEW)).toMatchObject({ described: { DeletionProtectionEnabled: true }, recoveryDays: 3 });
});

describe("TTL", () => {
  it("stays off, even with --yes, until a second run asks for it", async () => {
    addTable({}, { ttl: "expires", items: expiring(-60, 60, -6 * 365 * 86_400) });
    addKeeper({ ttl: "expires" });
    await expect(restore(OLD, "--to", AT, "--enable-ttl")).rejects.toThrow("Restore without --enable-ttl first");
    const text = await run(OLD, "--to", AT, "--yes");
    expect(text).toContain("TTL would delete 1 of the 3 items");
    expect(text).toMatch(
      new RegExp(`tableName: ${NEW}\n +takesOverFrom: ${OLD}\n.* can read ${OLD}, but their WRITES`),
    );
    expect(text).toMatch(/4\. Turn TTL on.* add "allowDataLoss: \[ttl\]"/);
    expect(aws.tables.get(NEW).ttl).toBeUndefined();
    const { result } = await restore(OLD, "--to", AT, "--enable-ttl");
    expect([aws.tables.get(NEW).ttl, result.config]).toEqual(["expires", { tableName: NEW, takesOverFrom: OLD }]);
  });

  it("is counted, and left off, when it was turned off to stop the deletions", async () => {
    addTable({}, { items: expiring(60) });
    addKeeper({ ttl: "expires" });
    const { result } = await restore(OLD, "--to", AT);
    expect(result).toMatchObject({ ttl: { enabled: false, expiredItems: { read: 1 } } });

    addKeeper({ ttl: false });
    await expect(restore(OLD, "--to", AT, "--enable-ttl")).rejects.toThrow("Name the attribute");
    const text = await run(OLD, "--to", AT, "--ttl-attribute", "my ttl; x", "--yes");
    expect(text).toContain("ttl: my ttl; x\n");
  });

  it("of a watched table is turned on by the printed command, also once the stack has followed", async () => {
    addTable({}, { ttl: "my ttl; x", items: [{ "my ttl; x": { N: String(NOW_SECONDS - 60) } }] });
    addKeeper({ ttl: "my ttl; x" }, { owned: false });
    const text = await run(OLD, "--to", AT, "--ttl-attribute", "my ttl; x", "--yes");
    addKeeper({ ttl: "my ttl; x" }, { owned: false, tableName: NEW });
    await restore(...split(/run: tablekeeper restore (.* --enable-ttl)/.exec(text)[1]));
    expect(aws.tables.get(NEW).ttl).toBe("my ttl; x");
  });

  it("is not turned on by a sample in which nothing has expired", async () => {
    addTable({}, { ttl: "expires", items: expiring(60, 60, 60, 60, -60) });
    const sampled = (await restore(OLD, "--to", AT)).result.ttl;
    expect(sampled).toMatchObject({ enabled: false, expiredItems: { expired: 0, read: 4, isWholeTable: false } });
    const counted = (await restore(OLD, "--to", AT, "--count-all")).result.ttl;
    expect(counted).toMatchObject({ enabled: false, expiredItems: { expired: 1, read: 5, isWholeTable: true } });
  });
});

describe("with a stack", () => {
  const lease = { side: "read", phase: "held", floor: 900, restoreTo: 100 };

  it("finds a key, and leaves scaling and Kinesis to the deploy that would fail to make them again", async () => {
    addFullTable();
    addKeeper(PROVISIONED, {}, [lease]);
    await expect(run("orders")).rejects.toThrow(`"orders" is the config's name for ${OLD} in shop/prod/main`);
    await expect(run("orders", "--stack", "dev")).rejects.toThrow('No stack "dev"');
    const { plan } = await restore("orders", "--stack", "prod", "--to", AT);
    expect(plan.notes.join()).toContain("holds the auto scaling minimum for reads on the table at 900 units");
    expect([aws.scaling.targets.length, aws.tables.get(NEW).kinesis]).toEqual([1, undefined]);
    expect(aws.tables.get(NEW).tags["tablekeeper:keeper"]).toBe("shop/prod/main");
  });

  it("does not make a raised floor permanent on a watched table's copy", async () => {
    addFullTable();
    addKeeper(PROVISIONED, { owned: false }, [lease]);
    const { result } = await restore(OLD, "--to", AT);
    expect(aws.scaling.targets.map(({ MinCapacity }) => MinCapacity)).toEqual([900, 100]);
    expect(result.config).toEqual({ tableName: NEW, takesOverFrom: OLD });
  });

  it.each([
    ["new-only", "new-only"],
    ["new-read", "old-only"],
  ])("gives the restored table of a migration at %s the stage %s", async (stage, after) => {
    addTable();
    addKeeper();
    const { items } = aws.tables.get(controlTableName(IDENTITY));
    const record = { stage, percent: 100, version: 7 };
    items.push(encodeStageRecord(OLD, record));
    await restore(OLD, "--to", AT);
    expect(items.slice(3)).toMatchObject([encodeStageRecord(NEW, { stage: after, version: 7 })]);
  });

  it("refuses a key that two Keepers of a stack have", async () => {
    addKeeper();
    addKeeper({}, { keeper: { ...IDENTITY, project: "blog" }, tableName: "blog-prod-orders" });
    await expect(run("orders", "--stack", "prod")).rejects.toThrow("or blog-prod-orders in blog/prod/main");
  });

  it("takes a bare stack for that of the project whose folder it is run in", async () => {
    const blog = { ...IDENTITY, project: "blog" };
    addTable({}, {}, "blog-prod-orders");
    addKeeper({}, { keeper: blog, tableName: "blog-prod-orders" });
    const tableIn = async (stack) => (await restore("orders", "--stack", stack)).tableName;
    await inProject({}, async (folder) => {
      process.chdir(folder);
      await expect(tableIn("prod")).rejects.toThrow('No stack "shop/prod"');
      expect([await tableIn("blog/prod"), await tableIn("acme/blog/prod")]).toEqual([
        "blog-prod-orders",
        "blog-prod-orders",
      ]);
      addKeeper();
      // The other team's control table can no longer be read.
      aws.tables.get(controlTableName(blog)).items = undefined;
      expect(await tableIn("prod")).toBe(OLD);
    }).finally(() => process.chdir(tmpdir()));
  });

  it.each([[["orders", "--stack", "shop/prod"]], [["orders", "--stack", "prod"]], [[NEW]]])(
    "finishes after a destroy, as %j, and names the tables that are left",
    async (names) => {
      const provisioned = { BillingModeSummary: { BillingMode: "PROVISIONED" }, ...units(100) };
      const tags = { "tablekeeper:keeper": "shop/prod/main" };
      const [earlier, inUse, foreign] = [0, 1000, 2000].map((ms) => restoredName(OLD, new Date(ms)));
      for (const name of [OLD, earlier, inUse]) addTable(structuredClone(provisioned), { tags }, name);
      addTable(provisioned, {}, foreign);
      aws.scaling.targets.push({ ResourceId: `table/${inUse}` });
      await expect(restore("orders", "--stack", "blog/prod", "--finish")).rejects.toThrow('No stack "blog/prod"');
      const text = await run(...names, "--finish", "--yes");
      expect(aws.changes.map(({ name }) => name)).toEqual([OLD, earlier]);
      expect(text).toContain(`delete-table --region us-east-1 --table-name=${earlier}`);
    },
  );

  it("reaches back past an earlier restore, with the settings of the table in use", async () => {
    const inUse = restoredName(OLD, new Date(0));
    addTable();
    addTable({}, { tags: { since: "then" } }, inUse);
    addKeeper({}, { tableName: inUse });
    const { result } = await restore(OLD, "--to", AT);
    expect([result.config.takesOverFrom, aws.tables.get(NEW).tags.since]).toEqual([inUse, "then"]);
  });

  it("finishes only once the stack has followed, and then deletes nothing", async () => {
    addFullTable().tags["tablekeeper:keeper"] = "shop/prod/main";
    addKeeper();
    await restore(OLD, "--to", AT);
    await expect(restore(NEW, "--finish")).rejects.toThrow(`The stack still uses ${OLD}`);
    addKeeper({}, { tableName: NEW });
    aws.changes = [];
    await expect(restore(OLD, "--to", AT)).rejects.toThrow("is this restore, and is in use");
    expect(await run(NEW, "--finish", "--yes")).toContain(`Switch ${OLD} to on-demand, which saves $134.54 a month`);
    expect(aws.changes.map(({ call }) => call)).toEqual([{ TableName: OLD, BillingMode: "PAY_PER_REQUEST" }]);
  });

  it("finishes no table of a like name that is not this Keeper's", async () => {
    addFullTable().tags["tablekeeper:keeper"] = "shop/prod/other";
    await restore(OLD, "--to", AT);
    addKeeper({}, { tableName: NEW });
    aws.changes = [];
    await run(NEW, "--finish", "--yes");
    expect(aws.changes).toEqual([]);
  });
});

describe("sources", () => {
  it("are listed, the table's own alone", async () => {
    addTable();
    addBackup("nightly");
    addBackup("another's", { TableName: "other" });
    addRecoveryPoint();
    const text = await run(OLD);
    expect(text).toMatch(
      /--to any time from .*\n.*\n.*AWS Backup recovery point.*\n.*backup +nightly.*\n.*tablekeeper undo shop-prod-orders[^\n]*$/,
    );
  });

  it.each([
    ["starts within a second", NOW_SECONDS - 7200.25],
    ["moves on with the clock", undefined],
  ])("include the first and the last second that is printed, of a window that %s", async (_, earliest) => {
    addTable({}, { earliest });
    const [, ...times] = /from (\S+) to (\S+)\./.exec(await run(OLD));
    const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 120_000);
    for (const time of times) expect(await run(OLD, "--to", time, "--dry-run")).toContain(`as at ${time}`);
    now.mockRestore();
  });

  it("are checked before anything starts", async () => {
    addTable();
    addBackup("twice");
    addBackup("twice");
    await expect(restore(OLD, "--to", "2001-01-01T00:00Z")).rejects.toThrow("2001-01-01T00:00:00Z is outside that");
    await expect(restore(OLD, "--to", new Date().toISOString())).rejects.toThrow("last five minutes");
    await expect(restore("typo", "--to", AT)).rejects.toThrow("typo is gone, or has point-in-time recovery off");
    await expect(restore(OLD, "--backup", "none")).rejects.toThrow('no finished backup "none"');
    await expect(restore(OLD, "--backup", "twice")).rejects.toThrow("2 backups are called");
    expect(aws.changes).toEqual([]);
  });

  it.each([
    ["its backup", () => {}, "OLD_IMAGE"],
    ["its stack's record", () => addKeeper({ ttl: "expires", stream: "keys-only" }), "KEYS_ONLY"],
  ])("include a deleted table's last moment, with the settings in %s", async (_, prepare, StreamViewType) => {
    const features = {
      StreamDescription: { StreamEnabled: true, StreamViewType: "OLD_IMAGE" },
      TimeToLiveDescription: { TimeToLiveStatus: "ENABLED", AttributeName: "expires" },
    };
    addBackup(`${OLD}$DeletedTableBackup`, { BackupType: "SYSTEM", features });
    prepare();
    const text = await run(OLD, "--backup", `${OLD}$DeletedTableBackup`, "--yes");
    expect(text.includes("pulumi up --refresh")).toBe(StreamViewType === "KEYS_ONLY");
    expect(aws.tables.get(NEW)).toMatchObject({
      described: { StreamSpecification: { StreamViewType }, DeletionProtectionEnabled: true },
      ttl: "expires",
      recoveryDays: 35,
    });
  });

  it("include a recovery point, restored by one job however often it is asked for", async () => {
    addTable({ SSEDescription: { KMSMasterKeyArn: KEY } });
    addKeeper({ backup: true });
    const arn = addRecoveryPoint();
    aws.afterChange = () => {
      if (aws.changes.length === 1) throw new Error("cut off");
    };
    await expect(restore(OLD, "--backup", arn)).rejects.toThrow("cut off");
    await restore(OLD, "--backup", arn);
    expect([...aws.jobs.values()]).toMatchObject([
      {
        IamRoleArn: `arn:aws:iam::111122223333:role/${backupName(IDENTITY, "orders")}`,
        Metadata: { targetTableName: NEW, encryptionType: "KMS", kmsMasterKeyArn: KEY },
      },
    ]);
    expect(aws.tables.get(NEW).recoveryDays).toBe(7);
  });

  it("say why a job failed", async () => {
    const arn = addRecoveryPoint({ failure: "The role cannot be assumed." });
    await expect(restore(OLD, "--backup", arn)).rejects.toThrow("is FAILED. The role cannot be assumed.");
  });
});
