import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { readSettings } from "../settings";
import { Canary, type CanaryReport } from "./canary";

let canary: Canary | undefined;

export async function handler(): Promise<CanaryReport> {
  canary ??= new Canary({
    settings: readSettings("canary"),
    client: new DynamoDBClient(),
    probeClient: new DynamoDBClient({ maxAttempts: 1 }),
  });
  const report = await canary.run();
  // Healthy probes are left out: at 100 tables they would be most of the log's bill.
  const probes = report.probes.filter(({ outcome }) => outcome !== "ok");
  const level = report.success && probes.length === 0 ? "INFO" : "WARN";
  process.stdout.write(`${JSON.stringify({ level, message: "canary run", ...report, probes })}\n`);
  return report;
}
