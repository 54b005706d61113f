import { inspect } from "node:util";
import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { idInSortKey } from "../../client/collection/sort-key";
import { decodeValue, type RawItem } from "../../client/core/decode";
import { type Comparison, differingAttributes, type Finding, worstClass } from "../../client/migration/compare";
import { FormatError } from "../../client/migration/errors";
import { revisionOf } from "../../client/migration/old-table";
import { type Profile, profileOf } from "../../client/migration/profile";
import { compareNow, type Look, recheck } from "../../client/migration/recheck";
import { addSample, type Sample } from "../../model/migration/runs";
import { type Found, keyAt } from "../source";
import { count, type JobContext, type PartJob, setAside, type Task } from "./job";

const PROFILES_AT_ONCE = 8;
const SAMPLE_ATTRIBUTES = 5;
const SAMPLE_VALUE_LENGTH = 100;

function sampleOf(profile: Profile, finding: Finding): Sample {
  const { old, new: current } = finding;
  const show = (value: AttributeValue | undefined): string | undefined =>
    value && inspect(decodeValue(value), { breakLength: Number.POSITIVE_INFINITY }).slice(0, SAMPLE_VALUE_LENGTH);
  const names = old && current ? differingAttributes(old, current).slice(0, SAMPLE_ATTRIBUTES) : [];
  const attributes = Object.fromEntries(
    names.map((name) => [name, { old: show(old?.[name]), new: show(current?.[name]) }]),
  );
  return { class: finding.class, profile, id: idInSortKey(finding.sortKey) as string, attributes };
}

function tally(context: JobContext, profile: Profile, { entries, findings }: Comparison): void {
  count(context, { profiles: 1, [`${worstClass(findings)}Profiles`]: 1, matchedEntries: entries - findings.length });
  for (const finding of findings) {
    count(context, { [`${finding.class}Entries`]: 1 });
    if (finding.agrees !== undefined) count(context, finding.agrees ? { agreed: 1 } : { disagreed: 1 });
    addSample(context.checkpoint.samples, sampleOf(profile, finding));
  }
}

/** Makes the new side what the old one is. A live write since the look has a greater revision, and stands. */
async function repair(context: JobContext, profile: Profile, look: Look): Promise<void> {
  const { sides } = context.worker;
  for (const { sortKey, old } of look.findings) {
    const storedRevision = revisionOf(look.stored.get(sortKey));
    // With no old item and no stamp, it may belong to another collection in the same table.
    if (!look.hasOldItem && storedRevision === 0) continue;
    const item = old ?? sides.new.tombstone(sides.partitionOf(profile), sortKey);
    await sides.new.write(item, Math.max(look.revision, context.run.epochMs, storedRevision), "newer or equal");
    count(context, { repaired: 1 });
  }
}

async function settle(context: JobContext, profile: Profile, look: Look): Promise<void> {
  // The repair goes first, so that a profile which the table refuses is counted once, as set aside.
  if (context.run.repair) await repair(context, profile, look);
  count(context, { rechecked: 1 });
  tally(context, profile, look);
}

/** Compares each profile of the old table, or of its export, with the new table. */
export function validateOld(context: JobContext): PartJob {
  const { sides } = context.worker;

  async function firstSight(profile: Profile, item: RawItem): Promise<Comparison | undefined> {
    const partition = sides.partitionOf(profile);
    try {
      const old = await sides.splitter.splitWhole(partition, item);
      return compareNow(sides, old, await sides.new.read(partition, false));
    } catch (error) {
      // The live item may have been mended since.
      if (error instanceof FormatError) return undefined;
      throw error;
    }
  }

  async function validate(profile: Profile, { item, place }: Found): Promise<void> {
    try {
      const comparison = await firstSight(profile, item);
      if (comparison?.findings.length === 0) tally(context, profile, comparison);
      else await settle(context, profile, await recheck(sides, profile, { waits: true }));
    } catch (error) {
      await setAside(context, { profile, place }, error);
    }
  }

  function tasksFor(found: Found): Task[] {
    const profile = sides.old.profileOf(found.item);
    return profile === undefined ? [] : [() => validate(profile, found)];
  }

  return { tasksAtOnce: PROFILES_AT_ONCE, tasksFor };
}

/** Finds the profiles that only the new table has. A Scan gives each partition key's items one after another. */
export function validateNew(context: JobContext): PartJob {
  const { sides } = context.worker;
  const ownerOf = (item: RawItem | undefined): Profile | undefined =>
    item && sides.new.isEntry(item) ? profileOf(item[sides.layout.options.partitionKey] as AttributeValue) : undefined;
  let last = ownerOf(keyAt(context.checkpoint.position));

  async function validate(profile: Profile): Promise<void> {
    if ((await sides.old.read(profile, false)).item) return;
    const look = await recheck(sides, profile, { waits: true });
    if (look.findings.length > 0) await settle(context, profile, look);
  }

  function tasksFor({ item }: Found): Task[] {
    const profile = ownerOf(item);
    if (profile === undefined || profile === last) return [];
    last = profile;
    return [() => validate(profile)];
  }

  return { tasksAtOnce: PROFILES_AT_ONCE, tasksFor };
}
