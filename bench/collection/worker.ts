import { equal } from "node:assert/strict";
import { MB, profileOf } from "./profiles";
import { READERS } from "./readers";

const [name, endpoint] = process.argv.slice(2);
const read = READERS[name](endpoint);

process.on("message", async ({ entries, reads, consistent }) => {
  const idleMb = process.memoryUsage.rss() / MB;
  const cpuBefore = process.cpuUsage();
  const timesMs = [];
  while (timesMs.length < reads) {
    const startedMs = performance.now();
    equal(await read(profileOf(entries), consistent), entries);
    timesMs.push(performance.now() - startedMs);
  }
  const { user, system } = process.cpuUsage(cpuBefore);
  const peakMb = process.resourceUsage().maxRSS / 1024 - idleMb;
  process.send({ timesMs, cpuMs: (user + system) / 1000 / reads, peakMb });
});
process.on("disconnect", () => process.exit());
process.send({});
