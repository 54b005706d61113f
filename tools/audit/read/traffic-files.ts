import { basename } from "node:path";
import { SIDE_WORD } from "../../../model/metrics/catalogue";
import { SIDES } from "../../../model/scalable";
import type { Side } from "../../../model/spec";
import { DAY_MINUTES, MINUTE_MS } from "../../../model/time";
import { countWords } from "../../../model/words";
import { MAX_MINUTES } from "../../drills/drill-schema";
import type { TrafficSettings } from "../../drills/traffic-steps";
import type { SettingWords } from "../../simulator/traffic/meaning";
import { type RecordedTraffic, readTraffic } from "../../simulator/traffic/recorded-traffic";
import { type AccountTable, type AuditReading, BUILT_IN_PRICES, type History } from "../account";

const TABLE_NAME = "my-table";
const REGION = "us-east-1";

/** As in a drill's `traffic`, each is a file with its settings, or its path alone. */
export type TrafficFiles = Partial<Record<`${Side}s`, TrafficSettings | string>>;

interface Source {
  side: Side;
  settings: TrafficSettings;
  traffic: RecordedTraffic;
}

/** The audit's flags have the names of a drill's settings. Each file has a flag of its own for its column. */
function flagWords(side: Side): SettingWords {
  return (setting, value) => `give --${setting === "column" ? `${side}s-column` : setting} ${value}`;
}

/** The units of each minute. As in a drill, by default points a minute apart are held, and coarser ones are ramped. */
function unitsByMinute({ settings, traffic }: Source, startMs: number, minutes: number): Float32Array {
  const { points, periodMs } = traffic;
  const { times = 1, between = periodMs > MINUTE_MS ? "ramp" : "hold", gaps } = settings;
  let next = 0;
  function perSecondAt(atMs: number): number {
    while ((points[next]?.atMs ?? Infinity) <= atMs) next++;
    const [before, after] = [points[next - 1], points[next]];
    if (gaps === "zero" && (!before || (!after && atMs >= before.atMs + periodMs))) return 0;
    if (!before || !after || between === "hold") return (before ?? after)?.perSecond ?? 0;
    const share = (atMs - before.atMs) / (after.atMs - before.atMs);
    return before.perSecond + share * (after.perSecond - before.perSecond);
  }
  return new Float32Array(minutes).map((_, minute) => 60 * times * perSecondAt(startMs + (minute + 0.5) * MINUTE_MS));
}

/** What was understood, so that a reader who knows the table can see a misreading at once. */
function notesOn({ side, settings: { file, times = 1 }, traffic }: Source, units: Float32Array): string[] {
  const [name, seconds] = [basename(file), traffic.periodMs / 1000];
  const [mean, peak] = [
    units.reduce((sum, one) => sum + one, 0) / units.length / 60,
    units.reduce((most, one) => Math.max(most, one), 0) / 60,
  ].map((perSecond) => (perSecond < 100 ? Number(perSecond.toPrecision(3)) : countWords(perSecond)));
  const taken = traffic.values === "sum" ? `sums over ${seconds} seconds` : "units a second";
  return [
    `${name} was read as ${taken}${times === 1 ? "" : `, times ${times}`}: a mean of ${mean} and a peak of ${peak} ${side} capacity units a second.`,
    ...(seconds > 60 ? [`${name} has a point every ${seconds} seconds, so peaks within a period are not seen.`] : []),
    ...traffic.notes.map((note) => `Rows of ${name}: ${note}.`),
  ];
}

/** An account of one table, from files of the capacity units that it consumed. */
export function accountFromTraffic(files: TrafficFiles, nowMs: number = Date.now()): AuditReading {
  const sources = SIDES.flatMap((side): Source[] => {
    const given = files[`${side}s`];
    const settings = typeof given === "string" ? { file: given } : given;
    return settings ? [{ side, settings, traffic: readTraffic(settings, side, flagWords(side)) }] : [];
  });
  if (sources.length === 0) throw new Error("No traffic was given. Give --reads, --writes or both.");
  const firsts = sources.map(({ traffic }) => Math.floor((traffic.points[0]?.atMs ?? 0) / MINUTE_MS));
  const ends = sources.map(({ traffic: { points, periodMs } }) =>
    Math.floor(((points.at(-1)?.atMs ?? 0) + periodMs) / MINUTE_MS),
  );
  // Outside the time that the files share, one's traffic would pass for none. That is right only if gaps mean none.
  const isAllTime = sources.every(({ settings }) => settings.gaps === "zero");
  const end = isAllTime ? Math.max(...ends) : Math.min(...ends);
  const shared = end - (isAllTime ? Math.min(...firsts) : Math.max(...firsts));
  if (shared <= 0) {
    throw new Error(
      `${sources.map(({ settings }) => settings.file).join(" and ")} have no time in common. Fetch them for the same days.`,
    );
  }
  const minutes = Math.min(shared, MAX_MINUTES);
  const startMs = (end - minutes) * MINUTE_MS;
  const days = (length: number): number => Number((length / DAY_MINUTES).toPrecision(3));

  const notes: string[] = [];
  const metrics: History["metrics"] = [];
  for (const source of sources) {
    const values = unitsByMinute(source, startMs, minutes);
    metrics.push({ name: `Consumed${SIDE_WORD[source.side]}CapacityUnits`, stat: "Sum", values });
    notes.push(...notesOn(source, values));
  }
  if (Math.max(...ends) - Math.min(...firsts) > shared) {
    notes.push(`The files cover different times, so only the ${days(shared)} days that they share count.`);
  }
  if (shared > minutes) notes.push(`Of ${days(shared)} days of traffic, the newest ${days(minutes)} were taken.`);
  async function* tables(): AsyncGenerator<AccountTable> {
    const history = { startMs, minutes, metrics };
    yield { name: TABLE_NAME, region: REGION, history, unread: [], notes: [...new Set(notes)] };
  }
  return {
    source: "files",
    readAtMs: nowMs,
    regions: { [REGION]: { prices: BUILT_IN_PRICES, builtInBecause: "traffic files name no region" } },
    tableCount: 1,
    tables: tables(),
  };
}
