export { UnprocessedError } from "./batch";
export { InvalidInputError, TablekeeperError } from "./errors";
export { ItemTooLargeError } from "./item-limit";
export type { KeyValue } from "./keys";
export { flushMetrics, type MetricBatch, type MetricsDestination } from "./metrics";
export { NumberValue } from "./numbers";
export type { DynamoClient } from "./query-page";
