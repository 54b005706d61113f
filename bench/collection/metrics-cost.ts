import { execFileSync } from "node:child_process";
import { join } from "node:path";

const SCRIPT = `
  const { Metrics, flushMetrics } = require("./client/core/metrics");
  const { COLLECTION_METRICS } = require("./model/metrics/own");
  const metrics = new Metrics(COLLECTION_METRICS, { TableName: "media-prod-watch-progress" });
  const reads = 2000;
  const before = process.cpuUsage();
  for (let i = 0; i < reads; i++) metrics.record({ CollectionReadTime: 7.1, CollectionBytes: 61440, PaginationEvents: 0 });
  flushMetrics();
  const { user, system } = process.cpuUsage(before);
  console.log((user + system) / 1000 / reads);`;

/** CPU milliseconds and log bytes that metrics add to one read, written to a pipe by a process that starts cold. */
export function metricsCost(environment) {
  const options = { cwd: join(__dirname, "../../dist"), env: { ...process.env, ...environment }, encoding: "utf8" };
  const lines = execFileSync(process.execPath, ["-e", SCRIPT], options).trim().split("\n");
  return { cpuMs: Number(lines.pop()), logBytes: Math.round(lines.join("\n").length / 2000) };
}
