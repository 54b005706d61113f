import { start } from "./processes";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Medians for each reader on one profile. Each reader has its own process, and they take turns, so that a slow
 * spell of the machine falls on all alike.
 */
export async function race(server, workers, entries) {
  const reads = Math.min(20, Math.ceil(12_000 / entries));
  const turns = entries > 30_000 ? 3 : 15;
  const samples = workers.map(() => []);
  // The first turn warms up, and is where tablekeeper learns the size. By the largest profile the code is warm.
  for (let turn = 0; turn <= turns; turn++) {
    for (const [i, worker] of workers.entries()) {
      if (turn === 0 && entries > 30_000 && worker.name !== "tablekeeper") continue;
      await server.ask();
      const sample = await worker.ask({ entries, reads: turn === 0 && reads > 2 ? 5 * reads : reads });
      if (turn > 0) samples[i].push({ ...sample, ...(await server.ask()) });
    }
  }
  const summary = (taken) => ({
    wallMs: median(taken.flatMap(({ timesMs }) => timesMs)),
    cpuMs: median(taken.map(({ cpuMs }) => cpuMs)),
    requests: taken[0].requests / reads,
    readUnits: taken[0].readUnits / reads,
  });
  return Object.fromEntries(workers.map(({ name }, i) => [name, summary(samples[i])]));
}

export async function startReaders(server, names, nodeFlags = []) {
  const workers = [];
  for (const name of names) workers.push({ name, ...(await start("worker.ts", [name, server.endpoint], nodeFlags)) });
  return workers;
}

/** Peak resident memory above idle for one read, each in a new process that has only read a small profile. */
export async function peakMemoryMb(server, name, entries, runs, nodeFlags = []) {
  const peaks = [];
  while (peaks.length < runs) {
    const [worker] = await startReaders(server, [name], nodeFlags);
    await worker.ask({ entries: 100, reads: 3 });
    peaks.push((await worker.ask({ entries, reads: 1 })).peakMb);
    worker.stop();
  }
  return median(peaks);
}
