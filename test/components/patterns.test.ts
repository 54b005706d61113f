import { DeleteItemCommand } from "@aws-sdk/client-dynamodb";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { runSweeper } from "../../lambdas/sweeper/run";
import { clients, ID, READINGS, VALUES, writeSamples } from "../client/formats/samples";
import { directDynalite } from "../support/direct-dynalite";
import { ACCOUNT, allows, policiesOf } from "../support/iam";
import { HOUR_MS, patternWorld, through, withPlainTransactions } from "../support/pattern-world";
import { ofType, planProgram } from "../support/plan";
import { startS3 } from "../support/s3-server";

const KEY_ARN = `arn:aws:kms:us-east-1:${ACCOUNT}:key/1234`;
const tableArn = (name) => `arn:aws:dynamodb:us-east-1:${ACCOUNT}:table/${name}`;

let resources;
let s3Server;
beforeAll(async () => {
  vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  s3Server = await startS3();
  resources = await planProgram(`
    const keeper = new tablekeeper.Keeper("shop");
    const keys = { partitionKey: "pk", sortKey: "sk" };
    const app = keeper.table("app", {
      ...keys, tableName: "app", ttl: "expiresAt", kmsKeyArn: "${KEY_ARN}", recoveryDays: 10,
      entities: true, largeValues: true, sharding: 4, feeds: true,
    });
    app.grantRead("reader");
    app.grantReadWrite("writer");
    new aws.ssm.Parameter("config", { type: "String", insecureValue: pulumi.jsonStringify(app.clientConfig) });
    keeper.table("Scratch.Pad", { ...keys, largeValues: true, deletionProtection: false, pointInTimeRecovery: false });
    keeper.table("chunked", { ...keys, largeValues: "chunks" });
    keeper.table("counters", { ...keys, sharding: true, entities: true });`);
});
afterAll(() => s3Server.stop());

const ofTable = (key, className) => ofType(resources, className).find(({ name }) => name.includes(`/${key}/`));
const sweeperOf = (key) => ofTable(key, "Function")?.inputs;
const sweeperPolicies = () => policiesOf(resources, sweeperOf("app").name);
const clientConfig = () => JSON.parse(ofType(resources, "Parameter")[0].inputs.insecureValue);

test("a table gets a bucket and a sweeper only if a pattern needs them, and tells its clients", () => {
  const keys = ["app", "chunked", "counters"];
  expect(keys.map((key) => [Boolean(ofTable(key, "Bucket")), Boolean(sweeperOf(key))])).toEqual([
    [true, true],
    [false, true],
    [false, false],
  ]);
  const { bucket } = ofTable("app", "Bucket").outputs;
  expect(clientConfig()).toMatchObject({ bucket, shards: 4, feedLimits: { maxItems: 500 } });
});

test("the bucket is private, encrypted, versioned past the recovery window, and protected like its table", () => {
  const parts = resources.filter(({ type, name }) => type.startsWith("aws:s3/") && name.includes("/app/"));
  expect(parts.map(({ options }) => options.protect)).toEqual(Array(6).fill(true));
  expect(ofTable("app", "Bucket").inputs.forceDestroy).toBe(false);
  expect(Object.values(ofTable("app", "BucketPublicAccessBlock").inputs).filter((on) => on === true)).toHaveLength(4);
  const cipher = (key) =>
    ofTable(key, "BucketServerSideEncryptionConfiguration").inputs.rules[0].applyServerSideEncryptionByDefault;
  expect([cipher("app"), cipher("Scratch.Pad")]).toEqual([
    { sseAlgorithm: "aws:kms", kmsMasterKeyId: KEY_ARN },
    { sseAlgorithm: "AES256" },
  ]);
  const keptDays = (key) =>
    ofTable(key, "BucketLifecycleConfiguration").inputs.rules[0].noncurrentVersionExpiration.noncurrentDays;
  expect([keptDays("app"), keptDays("Scratch.Pad")]).toEqual([17, 1]);
  const scratch = ofTable("Scratch.Pad", "Bucket");
  expect(scratch.inputs).toMatchObject({
    forceDestroy: true,
    bucketPrefix: expect.stringMatching(/^tk-scratch-pad-[a-z-]+$/),
  });
  expect(scratch.options.protect).toBeFalsy();
});

test("the bucket refuses even a granted call that does not use TLS", async () => {
  const read = (secure) =>
    allows(policiesOf(resources, "reader"), {
      action: "s3:GetObject",
      resource: `arn:aws:s3:::${clientConfig().bucket}/values/1`,
      resourcePolicy: ofTable("app", "BucketPolicy").inputs.policy,
      context: { "aws:SecureTransport": secure },
    });
  expect([await read("true"), await read("false")]).toEqual([true, false]);
});

const S3_ACTIONS = {
  CreateMultipartUpload: "PutObject",
  UploadPart: "PutObject",
  CompleteMultipartUpload: "PutObject",
};

/** What IAM is asked for one call. Keys are cut down to their kind, so that like calls are simulated once. */
function requestsOf(operation, input) {
  if (input.Bucket) {
    const resource = `arn:aws:s3:::${input.Bucket}/${input.Key.replace(/[0-9a-f]{32}$/, "version")}`;
    return [{ action: `s3:${S3_ACTIONS[operation] ?? operation}`, resource }];
  }
  if (input.TransactItems) {
    return input.TransactItems.flatMap(Object.entries).flatMap(([kind, step]) => requestsOf(`${kind}Item`, step));
  }
  const [table, batch] = Object.entries(input.RequestItems ?? {})[0] ?? [input.TableName];
  const items = batch?.Keys ?? batch?.map((write) => write.PutRequest?.Item ?? write.DeleteRequest.Key);
  const keys = (items ?? [input.Key ?? input.Item ?? { pk: input.ExpressionAttributeValues[":v0"] }]).map(({ pk }) =>
    pk.S.replace(/^(tk#\w+#).*/s, "$1id"),
  );
  return [
    {
      action: `dynamodb:${operation}`,
      resource: tableArn(table),
      context: { "dynamodb:LeadingKeys": [...new Set(keys)] },
    },
  ];
}

test("the grants allow every call that readers, writers and the sweeper make, and the sweeper needs all of its own", async () => {
  const settings = JSON.parse(sweeperOf("app").environment.variables.TABLEKEEPER_SETTINGS);
  const client = withPlainTransactions(await directDynalite("app", settings.controlTable));
  const { options, clock } = await patternWorld({ ...clientConfig(), client, s3: s3Server.s3 });
  const asked = { reader: new Set(), writer: new Set(), sweeper: new Set() };
  const as = (role) =>
    through(options, (send, operation, input) => {
      for (const request of requestsOf(operation, input)) asked[role].add(JSON.stringify(request));
      return send();
    });

  await writeSamples(as("writer"));
  const reader = clients(as("reader"));
  await Promise.all([
    reader.products.getAll(ID),
    reader.products.get(ID, "summary"),
    ...Object.keys(VALUES).map((id) => reader.values.get(id)),
    reader.readings.get(ID, READINGS[0]),
    reader.readings.query(ID),
    reader.feeds.read(ID),
  ]);
  const writer = clients(as("writer"));
  await writer.values.putStream("stream", [Buffer.alloc(6 * 2 ** 20)]);
  await expect(writer.values.putStream("stream", [Buffer.alloc(6 * 2 ** 20), null])).rejects.toThrow(/^source gave/);
  await Promise.all([
    writer.values.delete("stream"),
    writer.products.delete(ID),
    writer.readings.delete(ID, READINGS[0]),
  ]);

  await clients(options).values.put("expiring", VALUES.s3, { fields: { expiresAt: new Date(clock.nowMs) } });
  await client.send(
    new DeleteItemCommand({ TableName: "app", Key: { pk: { S: "tk#value#test#s3" }, sk: { S: "head" } } }),
  );
  clock.nowMs += 24 * HOUR_MS;
  const { client: dynamodb, s3 } = as("sweeper");
  const run = {
    dynamodb,
    s3,
    signal: new AbortController().signal,
    sleep: async () => {},
    nowMs: options.nowMs,
    metrics: false,
  };
  expect(await runSweeper(settings, run)).toMatchObject({ removed: 5, failures: [] });

  const policies = {
    reader: policiesOf(resources, "reader"),
    writer: policiesOf(resources, "writer"),
    sweeper: sweeperPolicies(),
  };
  for (const [role, requests] of Object.entries(asked)) {
    for (const request of requests)
      expect(await allows(policies[role], JSON.parse(request)), `${role} ${request}`).toBe(true);
  }
  const granted = JSON.parse(policies.sweeper[0]).Statement.flatMap(({ Action }) => Action);
  const used = [...asked.sweeper].map((request) => JSON.parse(request).action);
  expect(new Set(granted.filter((action) => /^(dynamodb|s3):/.test(action)))).toEqual(new Set(used));
});

test("a reader cannot write, the sweeper cannot reach other data, and nobody can destroy an object for good", async () => {
  const object = `arn:aws:s3:::${clientConfig().bucket}/values/1`;
  const onKey = (action, key) => ({ action, resource: tableArn("app"), context: { "dynamodb:LeadingKeys": [key] } });
  const [reader, writer] = ["reader", "writer"].map((role) => policiesOf(resources, role));
  const viaS3 = (action) => ({
    action,
    resource: KEY_ARN,
    context: { "kms:ViaService": "s3.us-east-1.amazonaws.com" },
  });
  const denied = [
    [reader, { action: "s3:PutObject", resource: object }],
    [reader, { action: "s3:DeleteObject", resource: object }],
    [writer, { action: "s3:DeleteObjectVersion", resource: object }],
    [writer, { ...viaS3("kms:Decrypt"), context: {} }],
    [sweeperPolicies(), { action: "s3:DeleteObjectVersion", resource: object }],
    [sweeperPolicies(), { action: "s3:GetObject", resource: object }],
    [sweeperPolicies(), onKey("dynamodb:DeleteItem", "customer#1")],
    [sweeperPolicies(), onKey("dynamodb:DeleteItem", "tk#entity#products#1")],
    [sweeperPolicies(), { action: "dynamodb:Scan", resource: tableArn("app") }],
  ];
  // A key's policy must hand it to the account, as the default one does, before any role can use it.
  const Statement = [
    { Effect: "Allow", Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` }, Action: "kms:*", Resource: "*" },
  ];
  const ask = (policies, request) =>
    allows(
      policies,
      request.resource === KEY_ARN ? { ...request, resourcePolicy: { Version: "2012-10-17", Statement } } : request,
    );
  for (const [policies, request] of denied) expect(await ask(policies, request), request.action).toBe(false);
  expect([await ask(reader, viaS3("kms:Decrypt")), await ask(writer, viaS3("kms:GenerateDataKey"))]).toEqual([
    true,
    true,
  ]);
});

test("each pattern brings its alarms and its dashboard row", () => {
  const alarmsOf = (key) =>
    ofType(resources, "MetricAlarm").flatMap(({ inputs }) => inputs.name.split(`/${key}/`).slice(1));
  const kinds = ["entityPartSize", "corruptValues", "hotShards", "feedRebuilds", "sweeperBehind", "sweeperFailing"];
  expect(kinds.filter((kind) => alarmsOf("app").includes(kind))).toEqual(kinds);
  expect(kinds.filter((kind) => alarmsOf("counters").includes(kind))).toEqual(["entityPartSize", "hotShards"]);
  const failing = ofType(resources, "MetricAlarm").find(({ inputs }) => inputs.name.endsWith("/app/sweeperFailing"));
  expect(failing.inputs.metricQueries[0].metric.dimensions).toEqual({ FunctionName: sweeperOf("app").name });
  const { dashboardBody } = ofType(resources, "Dashboard").find(({ inputs }) =>
    inputs.dashboardName.includes("table-app"),
  ).inputs;
  for (const row of ["Split entities", "Large values", "Sharded keys", "Feeds", "Sweeper"]) {
    expect(dashboardBody).toContain(`"## ${row}"`);
  }
});
