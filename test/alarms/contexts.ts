import { keeperSchema } from "../../config/keeper";
import { parse } from "../../config/problems";
import { tableSchema } from "../../config/table";
import { vaultName } from "../../model/backups";
import { OPERATIONS } from "../../model/metrics/aws";

export const IDENTITY = { project: "shop", stack: "prod", name: "main" };
export const ACCOUNT = { partition: "aws", accountId: "111122223333" };
export const REGION = "us-east-1";

export function tableOf(config = {}, { key = "orders", tableName = "orders", keeper = IDENTITY } = {}) {
  const spec = parse(tableSchema, { partitionKey: "pk", sortKey: "sk", ...config });
  const subscribers = Object.keys(spec.stream?.subscribers ?? {}).map((name) => [name, `${name}-function`]);
  return {
    keeper,
    key,
    tableName,
    region: REGION,
    owned: true,
    spec,
    subscriberFunctions: Object.fromEntries(subscribers),
    ...(spec.backup && { backupVaults: { home: vaultName(keeper, [key], Date.UTC(2027, 0, 1)), copy: "copies" } }),
  };
}

export function keeperOf(alarms = {}, identity = IDENTITY) {
  return { identity, region: REGION, alarms: parse(keeperSchema, { alarms }).alarms };
}

export const PROVISIONED = { capacity: { read: { min: 100, max: 1000 }, write: { min: 50, max: 500 } } };
export const ONE_INDEX = { indexes: { gsi1: { partitionKey: "a" } } };

export const EVERY_FEATURE = {
  ...ONE_INDEX,
  ttl: "expiresAt",
  collection: true,
  backup: { copyTo: "eu-west-1" },
  maxThroughput: { write: 2000 },
  replicas: ["eu-west-1"],
  kinesis: "arn:aws:kinesis:us-east-1:111122223333:stream/changes",
  stream: { subscribers: { audit: "arn:aws:lambda:us-east-1:111122223333:function:audit" } },
};

export const EVERY_PATTERN = { entities: true, largeValues: true, sharding: true, feeds: true };

const long = (ending) => ending.padStart(255, "x.");
const REGIONS = ["us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1"];

/** The most that the config allows: 20 indexes, 10 replicas, the longest names, and every alarm a page. */
export function largestTable(config = {}) {
  const indexes = Array.from({ length: 20 }, (_, i) => [long(`index-${i}`), { partitionKey: "a" }]);
  const subscribers = ["a", "b"].map((name) => [name.repeat(64), EVERY_FEATURE.stream.subscribers.audit]);
  const operations = Object.fromEntries(OPERATIONS.map((operation) => [operation, { p99: true }]));
  return tableOf(
    {
      ...EVERY_FEATURE,
      indexes: Object.fromEntries(indexes),
      stream: { subscribers: Object.fromEntries(subscribers) },
      replicas: [...REGIONS, ...[1, 2, 3, 4, 5].map((number) => `ap-southeast-${number}`)],
      alarms: { route: "page", latency: { operations } },
      ...config,
    },
    { key: long("key"), tableName: long("table"), keeper: LONG_IDENTITY },
  );
}

export const LONG_IDENTITY = { project: "p".repeat(100), stack: "s".repeat(100), name: long("keeper") };

export const LARGEST_TABLES = {
  "on-demand, with ten replicas": largestTable(),
  "on-demand, with two replicas": largestTable({ replicas: REGIONS.slice(0, 2) }),
  "provisioned, with every pattern": largestTable({
    ...PROVISIONED,
    ...EVERY_PATTERN,
    maxThroughput: null,
    replicas: [],
  }),
};

export function hundredTables() {
  const indexes = Object.fromEntries([1, 2, 3, 4, 5].map((i) => [`gsi${i}`, { partitionKey: "a" }]));
  const { spec } = tableOf({ ...PROVISIONED, indexes, collection: true });
  return Array.from({ length: 100 }, (_, i) => ({
    ...tableOf(),
    spec,
    key: long(`${i}`),
    tableName: long(`table${i}`),
  }));
}
