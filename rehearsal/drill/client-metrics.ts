import type { CANARY_METRICS, COLLECTION_METRICS } from "../../model/metrics/own";
import { keeperId } from "../../model/names";
import { PAGE_BYTES } from "../../model/segments";
import type { Conditions } from "./drill";
import type { SimulatedAccount } from "./simulated-account";

type OwnMetric = keyof typeof CANARY_METRICS | keyof typeof COLLECTION_METRICS;

/** A round costs a request and its page's transfer. All pages are then decoded on one thread. */
const READ_COST_MS = { round: 4, transferPerMb: 20, decodePerMb: 10 };
const CANARY_MB = 1.2;

function readOf(megabytes: number, segments: number): { overflows: boolean; ms: number } {
  const overflows = megabytes > segments;
  const roundMs = READ_COST_MS.round + READ_COST_MS.transferPerMb * Math.min(1, megabytes / segments);
  return { overflows, ms: (overflows ? 2 : 1) * roundMs + READ_COST_MS.decodePerMb * megabytes };
}

type Publish = (name: OwnMetric, value: number) => void;

function publisher(account: SimulatedAccount, region: string, dimensions: Record<string, string>, count = 1): Publish {
  return (metricName, value) =>
    account.store.add(region, { namespace: "Tablekeeper", metricName, dimensions }, account.nowMs, value, count);
}

/** A minute of `readAll` calls, by clients that remember no sizes and so start at the live segment count. */
export function publishCollectionReads(account: SimulatedAccount, { collectionReads, collectionMb }: Conditions): void {
  if (collectionReads === 0) return;
  const publish = publisher(
    account,
    account.setup.region,
    { TableName: account.planned.context.tableName },
    collectionReads * 60,
  );
  const { overflows, ms } = readOf(collectionMb, account.segments ?? 1);
  publish("CollectionBytes", collectionMb * PAGE_BYTES);
  publish("CollectionReadTime", ms);
  publish("PaginationEvents", Number(overflows));
}

/** One run of the canary. Its probe of the table fails when every call to the table does. */
export function publishCanaryRun(account: SimulatedAccount, { canary, errorPercent }: Conditions): void {
  if (canary === "silent") return;
  const { keeper, tableName, spec, region } = account.planned.context;
  const publish = publisher(account, region, { Keeper: keeperId(keeper) });
  publish("CanarySuccess", Number(canary === "healthy"));
  if (canary !== "healthy") return;
  publish("CanaryLatency", readOf(CANARY_MB, 1).ms);
  if (spec.collection)
    publisher(account, region, { TableName: tableName })("CanaryProbeSuccess", Number(errorPercent < 100));
}
