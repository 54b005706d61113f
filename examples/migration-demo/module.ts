import { gunzipSync, gzipSync } from "node:zlib";
import type { MigrationDefinition } from "../../client";

export interface Progress {
  contentId: string;
  positionSeconds: number;
  updatedAtMs: number;
}

/** The old item has a size limit, so it keeps only the latest titles. */
export const KEPT_TITLES = 200;

const definition: MigrationDefinition<Progress, { history: Uint8Array }> = {
  from: { table: "profiles", partitionKey: "profileId" },
  to: { table: "watch-progress", partitionKey: "profileId", sortKey: "sk", ttl: "expiresAt", controlTable: "control" },
  id: "contentId",
  split: (item) => JSON.parse(gunzipSync(item.history).toString()),
  join: (entries) => {
    const latest = entries.sort((a, b) => b.updatedAtMs - a.updatedAtMs).slice(0, KEPT_TITLES);
    return { history: gzipSync(JSON.stringify(latest)) };
  },
  drift: { time: "updatedAtMs", unit: "milliseconds", field: "positionSeconds" },
};

export default definition;
