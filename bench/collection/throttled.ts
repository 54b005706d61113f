import { setTimeout as sleep } from "node:timers/promises";
import { median, startReaders } from "./speed";

const ENTRIES = 30_000;
const UNITS_PER_SECOND = 3000;
const TURNS = 5;

/** The partition has its whole burst again by then. */
const REST_MS = 1100;

const CASES = {
  "consistent, a second's burst": { consistent: true, burst: UNITS_PER_SECOND },
  "eventual, a fifth of a second's": { consistent: false, burst: UNITS_PER_SECOND / 5 },
};

/** Medians for 30,000 entries under one partition's limit. The first of `names` is ours, and the last the paginator. */
export async function throttledReads(server, names) {
  const rows = {};
  for (const [title, { consistent, burst }] of Object.entries(CASES)) {
    const workers = await startReaders(server, names);
    // The code is warmed on another profile, so the first timed read still has to find the size and the burst.
    await server.ask({ limit: null });
    for (const worker of workers) await worker.ask({ entries: 10_000, reads: 3 });
    await server.ask({ limit: { unitsPerSecond: UNITS_PER_SECOND, burst } });
    const samples = workers.map(() => []);
    for (let turn = 0; turn < TURNS; turn++) {
      for (const [i, worker] of workers.entries()) {
        await sleep(REST_MS);
        const { timesMs } = await worker.ask({ entries: ENTRIES, reads: 1, consistent });
        samples[i].push({ ms: timesMs[0], ...(await server.ask()) });
      }
    }
    const paginatorMs = median(samples.at(-1).map(({ ms }) => ms));
    for (const [i, { name, stop }] of workers.entries()) {
      const ms = median(samples[i].map((sample) => sample.ms));
      const allowedMs = (1000 * (samples[i][0].readUnits - burst)) / UNITS_PER_SECOND;
      rows[`${title}: ${name}`] = {
        ms: Math.round(ms),
        "speed ÷ paginator's": Number((paginatorMs / ms).toFixed(2)),
        "time ÷ limit's": Number((ms / allowedMs).toFixed(2)),
        "throttles in each read": samples[i].map(({ throttles }) => throttles).join(" "),
      };
      stop();
    }
  }
  await server.ask({ limit: null });
  return rows;
}
