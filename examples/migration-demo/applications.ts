import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";
import { MigratingCollection } from "../../client";
import definition, { KEPT_TITLES } from "./module";

/** Applications that keep writing and deleting through the migrating client, and check that they read back what they wrote. */
export class Applications {
  readonly counts = { writes: 0, deletes: 0, failed: 0, wrongReads: 0, shadowMismatches: 0 };
  private isRunning = true;
  private readonly applications: Promise<void>[];

  /** Each client is one application, with a copy of the stage and a share of the profiles that are its own. */
  constructor(clients: DynamoDBClient[], profiles: string[], pauseMs: number) {
    this.applications = clients.map((client, seed) => {
      const own = profiles.filter((_, i) => i % clients.length === seed);
      return this.run(client, own, seed, pauseMs);
    });
  }

  async stop(): Promise<void> {
    this.isRunning = false;
    await Promise.all(this.applications);
  }

  private async run(client: DynamoDBClient, profiles: string[], seed: number, pauseMs: number): Promise<void> {
    const { counts } = this;
    const onMismatch = (): number => counts.shadowMismatches++;
    const progress = new MigratingCollection({ ...definition, client, metrics: false, onMismatch });
    const random = xoroshiro128plus(seed);
    const below = (limit: number): number => unsafeUniformIntDistribution(0, limit - 1, random);
    while (this.isRunning) {
      const profile = profiles[below(profiles.length)] as string;
      // Some titles are new to the profile, and push its oldest out of the old item.
      const contentId = `title-${below(2 * KEPT_TITLES)}`;
      const entry = below(3) === 0 ? undefined : { contentId, positionSeconds: below(7200), updatedAtMs: Date.now() };
      try {
        await (entry ? progress.put(profile, entry) : progress.delete(profile, contentId));
        counts[entry ? "writes" : "deletes"]++;
        const read = await progress.get(profile, contentId, { consistent: true });
        if (!isDeepStrictEqual(read, entry && { ...read, ...entry })) counts.wrongReads++;
      } catch {
        counts.failed++;
      }
      await sleep(pauseMs);
    }
    await progress.idle();
  }
}
