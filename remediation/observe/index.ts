import { type Subject, sameSubject, TABLE_WRITES, type TableState } from "../../model/remediation-records";
import { SIDES } from "../../model/scalable";
import type { Invocation, Situation } from "../invocation";
import type { FiringAlarm } from "./alarms";
import { type LiveCapacity, type LiveTarget, readCapacities, readTargets } from "./capacity";
import { readLargeReadBytes, type SizeWindow } from "./metrics";
import { type ObservedTraffic, readTraffic } from "./traffic";

/** A part is left out if it was not needed, or could not be read. */
export interface Observation {
  alarms: FiringAlarm[];
  targets?: LiveTarget[];
  capacities?: LiveCapacity[];
  traffic?: ObservedTraffic[];
  largeReadBytes?: number;
  errors: Error[];
}

/** What the alarms of one kind are about. One that names no side, as for PartiQL, is about both. */
export function alarmedSubjects(alarms: FiringAlarm[], kind: "throttling" | "latency"): Subject[] {
  const subjects = alarms
    .filter((alarm) => alarm.kind === kind)
    .flatMap(({ index, side }) => (side ? [side] : SIDES).map((each) => ({ index, side: each })));
  return distinct(subjects);
}

function distinct(subjects: Subject[]): Subject[] {
  return subjects.filter((subject, i) => subjects.findIndex((other) => sameSubject(subject, other)) === i);
}

/** A write to the table can be throttled by any of its indexes, so those are suspects too. */
export function throttlingSuspects(alarms: FiringAlarm[], { table }: Situation): Subject[] {
  const alarmed = alarmedSubjects(alarms, "throttling");
  const writesFail = alarmed.some((subject) => sameSubject(subject, TABLE_WRITES));
  const indexes = writesFail ? Object.keys(table?.spec.indexes ?? {}) : [];
  return distinct([...alarmed, ...indexes.map((index): Subject => ({ index, side: "write" }))]);
}

/** Reads only what the alarms and leases call for, since metrics are billed. One failed read spoils no other. */
export async function observe(
  invocation: Invocation,
  situation: Situation,
  state: TableState,
  alarms: FiringAlarm[],
  sizes?: SizeWindow,
): Promise<Observation> {
  const { tableName, table } = situation;
  const errors: Error[] = [];
  const attempt = <T>(reading: Promise<T> | undefined): Promise<T | undefined> | undefined =>
    reading?.catch((error: Error) => void errors.push(error));
  const suspects = distinct([...throttlingSuspects(alarms, situation), ...alarmedSubjects(alarms, "latency")]);
  const subjects = [...suspects, ...state.leases];
  const hasTargets = state.leases.length > 0 || (suspects.length > 0 && table?.spec.capacity !== undefined);
  const [targets, capacities, traffic, largeReadBytes] = await Promise.all([
    hasTargets ? attempt(readTargets(invocation.clients.scaling, tableName, subjects)) : [],
    attempt(subjects.length > 0 && table ? readCapacities(invocation.clients, tableName) : undefined),
    attempt(suspects.length > 0 ? readTraffic(invocation, tableName, suspects) : undefined),
    attempt(sizes && readLargeReadBytes(invocation, tableName, sizes)),
  ]);
  return { alarms, targets, capacities, traffic, largeReadBytes, errors };
}
