import { equal } from "node:assert/strict";
import { xoroshiro128plus } from "pure-rand";
import { Collection, sortKeyOf } from "../../client";
import { pageOf } from "./paging";

const POOL_IDS = 600_000;
const MAX_ENTRIES = 30_000;

/** For random profiles of up to 30,000 entries, how many first and second reads took each number of rounds. */
export async function countRounds(profiles) {
  const generator = xoroshiro128plus(1);
  const random = () => ((generator.unsafeNext() >>> 0) + 1) / (2 ** 32 + 1);
  const pool = Array.from({ length: POOL_IDS }, (_, i) => sortKeyOf(`title-${i}`)).sort();
  let keys = [];
  const send = async ({ input }) => {
    const { first, end, reply } = pageOf(input, () => keys);
    return { ...reply, Items: keys.slice(first, end).map((S) => ({ sk: { S } })) };
  };
  const names = { table: "progress", partitionKey: "profileId", sortKey: "sk", id: "contentId" };
  const progress = new Collection({ client: { send }, ...names, metrics: false });
  const tallies = { "first read": {}, "size known": {} };

  for (let profile = 0; profile < profiles; profile++) {
    // Geometric gaps pick each id of the pool with the same chance, and keep the picks in order.
    const logMiss = Math.log(1 - (random() * MAX_ENTRIES) / POOL_IDS);
    const gap = () => Math.floor(Math.log(random()) / logMiss);
    keys = [];
    for (let i = gap(); i < POOL_IDS; i += 1 + gap()) keys.push(pool[i]);
    for (const tally of Object.values(tallies)) {
      const { items, stats } = await progress.readAll(`profile-${profile}`);
      equal(items.length, keys.length);
      tally[`${stats.rounds} round(s)`] = (tally[`${stats.rounds} round(s)`] ?? 0) + 1;
    }
  }
  return tallies;
}
