import { type Lease, type Subject, sameSubject } from "../../model/remediation-records";
import type { Observation } from "../observe";
import type { Minute } from "../observe/traffic";
import { configuredFor, type Situation, type Standing } from "./standing";

/** What is known of a table, by subject. */
export interface View {
  standing(subject: Subject): Standing;
  minutes(subject: Subject): Minute[];
}

export function viewOf(observation: Observation, situation: Situation, leases: Lease[]): View {
  const find = <T extends Subject>(list: T[] | undefined, subject: Subject): T | undefined =>
    list?.find((item) => sameSubject(item, subject));
  return {
    standing: ({ index, side }) => ({
      subject: { index, side },
      configured: configuredFor(situation, { index, side }),
      target: find(observation.targets, { index, side }),
      capacity: find(observation.capacities, { index, side }),
      lease: find(leases, { index, side }),
    }),
    minutes: (subject) => find(observation.traffic, subject)?.minutes ?? [],
  };
}
