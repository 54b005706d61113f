import { expect, test } from "vitest";
import { CATALOGUE, kinesisMetric, metric } from "../../../model/metrics/catalogue";
import { refusedByCompiler } from "../../support/compiler";

const RIGHT = [
  `metric("SuccessfulRequestLatency", { TableName: "t", Operation: "GetItem" }, "p99.9")`,
  `metric("ReadThrottleEvents", { TableName: "t", GlobalSecondaryIndexName: "i" }, "Sum")`,
  `metric("UserErrors", {}, "Sum")`,
  `metric("CanarySuccess", { Keeper: "k" }, "Minimum")`,
  `kinesisMetric("FailedToReplicateRecordCount", "t", "Sum")`,
];

const WRONG = [
  `metric("AdaptiveCapacityUtilization", { TableName: "t" }, "Average")`,
  `metric("SuccessfulRequestLatency", {}, "Average")`,
  `metric("SuccessfulRequestLatency", { TableName: "t" }, "Average")`,
  `metric("SuccessfulRequestLatency", { TableName: "t", Operation: "GetItems" }, "Average")`,
  `metric("SuccessfulRequestLatency", { TableName: "t", Operation: "Query", GlobalSecondaryIndexName: "i" }, "Sum")`,
  `metric("SystemErrors", { TableName: "t" }, "Sum")`,
  `metric("UserErrors", { TableName: "t" }, "Sum")`,
  `metric("UserErrors", table, "Sum")`,
  `metric("ConsumedWriteCapacityUnits", { TableName: "t", GlobalSecondaryIndexName: "i", Source: "Customer" }, "Sum")`,
  `metric("WriteAccountLimitThrottleEvents", { TableName: "t", GlobalSecondaryIndexName: "i" }, "Sum")`,
  `metric("ReturnedBytes", { TableName: "t", Operation: "Query", StreamLabel: "s" }, "Sum")`,
  `metric("ProvisionedReadCapacityUnits", table, "Sum")`,
  `metric("ReadThrottleEvents", table, "p99")`,
  `metric("CanarySuccess", table, "Minimum")`,
  `kinesisMetric("ReadThrottleEvents", "t", "Sum")`,
  `kinesisMetric("ThrottledPutRecordCount", "t", "Sum")`,
];

test("a wrong name, dimension set or statistic does not compile, and a right one does", () => {
  const header = `import { kinesisMetric, metric } from "./model/metrics/catalogue"; const table = { TableName: "t" };`;
  expect(refusedByCompiler(header, [...RIGHT, ...WRONG])).toEqual(WRONG);
});

test("a metric has its namespace and the period at which it arrives", () => {
  expect(metric("ProvisionedReadCapacityUnits", { TableName: "t" }, "Average")).toMatchObject({
    namespace: "AWS/DynamoDB",
    period: 300,
  });
  expect(metric("IteratorAge", { FunctionName: "f" }, "Maximum")).toMatchObject({
    namespace: "AWS/Lambda",
    period: 60,
  });
  expect(CATALOGUE.PaginationEvents.namespace).toBe("Tablekeeper");
});

test("a table's name stays text in a Metrics Insights query", () => {
  expect(kinesisMetric("FailedToReplicateRecordCount", "a' OR 'b", "Sum").expression).toMatch(/= 'a\\' OR \\'b'$/);
});
