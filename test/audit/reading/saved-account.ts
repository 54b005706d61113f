import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const bySide = (read, write) => ({ read, write });
const prices = {
  provisionedUnitHour: { standard: bySide(1, 2), "infrequent-access": bySide(3, 4) },
  onDemandMillionUnits: { standard: bySide(5, 6), "infrequent-access": bySide(7, 8) },
  storageGbMonth: { standard: 9, "infrequent-access": 10 },
  recoveryGbMonth: 11,
};

// What fixtures/format-1.audit holds. Neither may change: files that users have saved must go on opening.

export const HEADER = {
  source: "account",
  readAtMs: Date.UTC(2026, 0, 5, 10, 4),
  regions: {
    "eu-west-1": { prices, quotas: { table: bySide(40, 40), account: bySide(80, 80) }, provisionedUnits: bySide(5, 5) },
  },
};

export const TABLES = [
  {
    name: "orders",
    region: "eu-west-1",
    live: {
      table: {
        TableName: "orders",
        TableArn: "arn:aws:dynamodb:eu-west-1:123456789012:table/orders",
        CreationDateTime: new Date(1e12),
        TableId: "id",
      },
      tags: [{ Key: "$date", Value: "2026-01-05T10:00:00.000Z" }],
      unread: ["ttl could not be read (AccessDeniedException)"],
    },
    history: {
      startMs: Date.UTC(2026, 0, 5, 9, 57),
      minutes: 3,
      metrics: [
        {
          name: "ConsumedReadCapacityUnits",
          stat: "Sum",
          index: "byDay",
          values: Float32Array.of(0, Number.NaN, 1234.5),
        },
        {
          name: "SuccessfulRequestLatency",
          stat: "p99",
          operation: "Query",
          values: Float32Array.of(3.3, 4.4, Number.NaN),
        },
      ],
    },
    dailyUse: [{ side: "read", units: [Number.NaN, 12_345_678_901] }],
    alarms: [
      {
        alarm: { AlarmName: "a", StateUpdatedTimestamp: new Date(2e12) },
        parents: [{ AlarmName: "all", AlarmRule: "ALARM(a)" }],
      },
    ],
    topics: { "arn:aws:sns:eu-west-1:123456789012:pages": "unconfirmed" },
    lastBackupMs: null,
    changes: [{ atMs: Date.UTC(2026, 0, 5, 9, 58), by: "auto scaling", text: "Setting read capacity units to 5." }],
    unread: ["ttl could not be read (AccessDeniedException)."],
    notes: ["A note."],
  },
  { name: "locked", region: "eu-west-1", error: "Denied." },
  { name: "idle", region: "eu-west-1", history: { startMs: 0, minutes: 3, metrics: [] }, unread: [], notes: [] },
];

export function accountOf(tables = TABLES) {
  async function* inTurn() {
    yield* tables;
  }
  return { ...HEADER, tableCount: tables.length, tables: inTurn() };
}

/** A folder that is removed by the hook that is given, such as `onTestFinished`. */
export function scratchFolder(after) {
  const folder = mkdtempSync(join(tmpdir(), "reading-"));
  after(() => rmSync(folder, { recursive: true }));
  return folder;
}
