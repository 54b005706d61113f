import type { CANARY_METRICS } from "../../model/metrics/canary";
import type { COLLECTION_METRICS } from "../../model/metrics/collection";
import { keeperId } from "../../model/names";
import { PAGE_BYTES } from "../../model/segments";
import type { Conditions } from "./drill";
import type { World } from "./world";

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

function publisher(world: World, region: string, dimensions: Record<string, string>, count = 1): Publish {
  return (metricName, value) =>
    world.store.add(region, { namespace: "Tablekeeper", metricName, dimensions }, world.nowMs, value, count);
}

/** A minute of `readAll` calls, by clients that remember no sizes and so start at the live segment count. */
export function publishCollectionReads(world: World, { collectionReads, collectionMb }: Conditions): void {
  if (collectionReads === 0) return;
  const publish = publisher(
    world,
    world.setup.region,
    { TableName: world.planned.context.tableName },
    collectionReads * 60,
  );
  const { overflows, ms } = readOf(collectionMb, world.segments ?? 1);
  publish("CollectionBytes", collectionMb * PAGE_BYTES);
  publish("CollectionReadTime", ms);
  publish("PaginationEvents", Number(overflows));
}

/** One run of the canary. Its probe of the table fails when every call to the table does. */
export function publishCanaryRun(world: World, { canary, errorPercent }: Conditions): void {
  if (canary === "silent") return;
  const { keeper, tableName, spec, region } = world.planned.context;
  const publish = publisher(world, region, { Keeper: keeperId(keeper) });
  publish("CanarySuccess", Number(canary === "healthy"));
  if (canary !== "healthy") return;
  publish("CanaryLatency", readOf(CANARY_MB, 1).ms);
  if (spec.collection)
    publisher(world, region, { TableName: tableName })("CanaryProbeSuccess", Number(errorPercent < 100));
}
