import type { TableContext } from "../model/context";
import { metric, SIDE_WORD } from "../model/metrics/catalogue";
import type { Operation } from "../model/metrics/dynamodb";
import { SIDES } from "../model/scalable";
import type { Side } from "../model/spec";
import { alarmRow } from "./row";
import { filled, type Signal } from "./signal";

/** SystemErrors exists only by operation. There are 13, and an alarm reads 10 metrics, so each side has its own. */
const OPERATIONS_OF: Record<Side, Operation[]> = {
  read: ["GetItem", "Query", "Scan", "BatchGetItem", "TransactGetItems", "ExecuteStatement", "BatchExecuteStatement"],
  write: ["PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems", "ExecuteTransaction"],
};

export function systemErrorsPerMinute(TableName: string, side: Side): Signal {
  const sources = OPERATIONS_OF[side].map(
    (Operation, i) => [`e${i}`, metric("SystemErrors", { TableName, Operation }, "Sum")] as const,
  );
  return {
    metrics: Object.fromEntries(sources),
    expression: `60 * (${sources.map(([id]) => filled(id)).join(" + ")}) / PERIOD(e0)`,
  };
}

export const systemErrors = alarmRow({
  kind: "systemErrors",
  title: "System errors",
  watches:
    "HTTP 500 replies to all 13 operations, in one alarm for reads and one for writes. PartiQL statements count " +
    "as reads and PartiQL transactions as writes.",
  defaults: { route: "page", minutes: 3, errorsPerMinute: 10 },
  nextStep: "The fault is AWS's: check the AWS Health Dashboard, and open a support case if it lists nothing.",
  steps: [
    "The SDK retries these, so see whether your callers are failing too.",
    "A write that returned 500 may have been applied. Check any write that is not safe to repeat.",
    "If the table has replicas, send traffic to another region.",
    "A very busy table always has a few. If this is its normal level, raise `errorsPerMinute`.",
  ],
  subjects: (_table: TableContext) => SIDES.map((side) => ({ side })),
  condition: ({ tableName }, { errorsPerMinute }, { side }) => ({
    ...systemErrorsPerMinute(tableName, side),
    title: `${SIDE_WORD[side]} system errors`,
    unit: "errors a minute",
    alarmsWhen: ">=",
    threshold: errorsPerMinute,
    meaning: `DynamoDB is failing ${errorsPerMinute} or more ${side}s a minute with internal errors.`,
  }),
});
