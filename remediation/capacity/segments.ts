import { maxSegments } from "../../model/records/control";
import type { SegmentTuning } from "../../model/records/remediation";
import { PAGE_BYTES, segmentsFor } from "../../model/segments";
import { DAY_MS, HOUR_MS } from "../../model/time";
import type { RemediationFinding } from "../finding";
import type { Situation } from "../invocation";
import type { Observation } from "../observe";
import type { FiringAlarm } from "../observe/alarms";
import type { SizeWindow } from "../observe/metrics";
import { mayChange } from "./capacity-state";
import { decline, switchedOff } from "./raise";

/** Fewer segments must have this much room to spare, so that a size near the edge does not move the count to and fro. */
const ROOM_TO_LOWER = 1.3;
/** For clients to take up a new count, and for the alarm to show what came of it. */
const RAISE_AFTER_MS = 1_200_000;
/** A whole day, so that the night does not lower what the evening needs. */
const LOWER_AFTER_MS = DAY_MS;
const REVIEW_MS = HOUR_MS;

export interface SegmentStep {
  segments?: SegmentTuning;
  finding?: RemediationFinding;
}

function isPaginating(alarms: FiringAlarm[]): boolean {
  return alarms.some(({ kind }) => kind === "pagination");
}

/** Which sizes a change of the count would rest on, if one is due. */
export function sizesWanted(
  tuning: SegmentTuning | undefined,
  alarms: FiringAlarm[],
  situation: Situation,
): SizeWindow | undefined {
  const collection = situation.table?.spec.collection;
  if (!collection || tuning?.pending) return undefined;
  const ageMs = situation.nowMs - (tuning?.changedAtMs ?? 0);
  if (isPaginating(alarms)) {
    const hasRoom = (tuning?.count ?? collection.segments) < maxSegments(collection);
    return hasRoom && ageMs >= RAISE_AFTER_MS ? "now" : undefined;
  }
  const isDue = tuning && situation.nowMs >= tuning.reviewAtMs && ageMs >= LOWER_AFTER_MS;
  return isDue && mayChange(situation) ? "day" : undefined;
}

/** `to` left out: back to the configured count. */
function changed(
  from: number,
  to: number | undefined,
  why: string,
  { table, tableName, nowMs }: Situation,
): SegmentTuning {
  const count = to ?? table?.spec.collection?.segments ?? from;
  const text = `Changed the live segment count from ${from} to ${to ?? "the configured one"}. ${why}`;
  const pending = { atMs: nowMs, tableName, action: "segments" as const, text, from, to: count };
  return { count: to, changedAtMs: nowMs, reviewAtMs: nowMs + REVIEW_MS, pending };
}

function raise(count: number, most: number, bytes: number, situation: Situation): SegmentStep {
  const wanted = bytes > 0 ? segmentsFor(bytes) : count * 2;
  const to = Math.min(Math.max(wanted, count + 1), most);
  const size = bytes > 0 ? `, and large reads are ${(bytes / PAGE_BYTES).toFixed(1)} MB` : "";
  const diagnosis = `Collection reads overflow their ${count} segments${size}.`;
  const refusal = switchedOff(situation, `raised the live segment count to ${to}`);
  if (refusal) return { finding: { cause: "pagination", diagnosis, ...refusal } };
  const nextStep = `Every small read now makes ${to} requests. If collections will stay this large, set collection.segments to ${to}.`;
  return {
    segments: changed(count, to, diagnosis, situation),
    finding: { cause: "pagination", diagnosis, nextStep, needsPerson: false },
  };
}

function atMost(count: number): RemediationFinding {
  return {
    cause: "pagination",
    diagnosis: `Collection reads overflow their ${count} segments.`,
    ...decline(
      "maximum",
      "No more segments: that is the most allowed, since every small read pays for each.",
      "Prune the collections with a TTL, or raise collection.maxSegments and deploy.",
    ),
  };
}

/** Raises the live segment count while reads paginate, and lowers it after a day in which fewer would have done. */
export function tuneSegments(
  tuning: SegmentTuning | undefined,
  { alarms, largeReadBytes: bytes }: Observation,
  situation: Situation,
): SegmentStep {
  const { table, nowMs } = situation;
  const collection = table?.spec.collection;
  const live = tuning?.count;
  if (tuning?.pending) return { segments: tuning };
  if (live && (!collection || !table.spec.remediation || live <= collection.segments)) {
    return { segments: changed(live, undefined, "The config has changed.", situation) };
  }
  if (!collection) return {};
  const [count, most] = [live ?? collection.segments, maxSegments(collection)];
  if (count > most) return { segments: changed(count, most, "The config allows no more.", situation) };
  const kept = tuning && nowMs >= tuning.reviewAtMs ? { ...tuning, reviewAtMs: nowMs + REVIEW_MS } : tuning;
  if (isPaginating(alarms)) {
    if (bytes !== undefined) return { segments: kept, ...raise(count, most, bytes, situation) };
    const hasHadTime = nowMs - (tuning?.changedAtMs ?? 0) >= RAISE_AFTER_MS;
    return { segments: kept, finding: count === most && hasHadTime ? atMost(count) : undefined };
  }
  const enough = bytes === undefined ? count : segmentsFor(bytes * ROOM_TO_LOWER);
  if (!live || enough >= count) return { segments: kept };
  const to = enough > collection.segments ? enough : undefined;
  return { segments: changed(count, to, "For a whole day, fewer would have done.", situation) };
}
