import type { TableDescription } from "@aws-sdk/client-dynamodb";
import { figure } from "../../../model/words";
import { observe, type TableDescriptions } from "../../audit/describe/observe";
import { type Aws, isProvisioned, whenReady } from "../../recovery/aws";
import { countExpired } from "../../recovery/expired-items";
import { recoverValues } from "../../recovery/finish";
import type { Restore } from "../../recovery/restore-plan";
import { ttlAttribute } from "../../recovery/wanted-settings";
import { ask } from "../terminal";
import type { RestoreResult } from "./next-steps";
import { expiredText } from "./restore-text";

export interface TtlChoice {
  enableTtl?: boolean;
  countAll?: boolean;
  mayAsk?: boolean;
}

/** TTL goes on unasked only if the old table has it on, every item was read, and none has expired. */
async function decideTtl(
  aws: Aws,
  { wanted, restoredName: TableName, ttlAttribute: AttributeName }: Restore,
  restored: TableDescriptions,
  { enableTtl, countAll = false, mayAsk }: TtlChoice,
): Promise<RestoreResult["ttl"]> {
  if (ttlAttribute(restored)) return { enabled: true };
  if (!AttributeName) return undefined;
  const expiredItems = await countExpired(aws, TableName, AttributeName, countAll);
  const isHarmless = ttlAttribute(wanted) === AttributeName && expiredItems.isWholeTable && expiredItems.expired === 0;
  const enabled = Boolean(
    isHarmless || enableTtl || (mayAsk && (await ask(`${expiredText(expiredItems)} Turn it on?`))),
  );
  const TimeToLiveSpecification = { Enabled: true, AttributeName };
  if (enabled) await whenReady(() => aws.dynamodb.updateTimeToLive({ TableName, TimeToLiveSpecification }));
  return { enabled, expiredItems };
}

/** Warm throughput is billed and cannot be lowered, so it is told of and not copied. */
function warmNotes(old: TableDescription, restored: TableDescription): string[] {
  const [had, has] = [old, restored].map(({ WarmThroughput: warm }) => [
    warm?.ReadUnitsPerSecond,
    warm?.WriteUnitsPerSecond,
  ]);
  const words = (units: (number | undefined)[] = []): string => units.map((count = 0) => figure(count)).join(" and ");
  if (isProvisioned(restored) || !had?.some((units = 0, side) => units > (has?.[side] ?? units))) return [];
  return [
    `The old table could take ${words(had)} read and write units a second at once, and this one can take ${words(has)}. ` +
      "If today's traffic needs more, raise its warm throughput first, which is billed.",
  ];
}

function configOf(
  { kept, oldName, restoredName, wanted, ttlAttribute }: Restore,
  ttl: RestoreResult["ttl"],
): RestoreResult["config"] {
  if (!kept) return undefined;
  const { owned } = kept.context;
  return {
    tableName: restoredName,
    ...(oldName !== restoredName && { takesOverFrom: oldName }),
    ...(owned && ttl && ttlAttribute !== kept.context.spec.ttl && { ttl: ttlAttribute }),
    ...(owned && !wanted.table.TableName && { deletionProtection: true, pointInTimeRecovery: true }),
  };
}

/** Makes a restored table ready for its applications, and says what its stack needs. */
export async function handOver(aws: Aws, restore: Restore, choice: TtlChoice): Promise<RestoreResult> {
  const { restoredName, wanted, kept } = restore;
  const restored = await observe(restoredName, aws.region);
  const ttl = await decideTtl(aws, restore, restored, choice);
  const notes = warmNotes(wanted.table, restored.table);
  // The table is whole by now, and the last step tries this again.
  const objects = await recoverValues(aws, restoredName, kept?.context).catch((error: Error) => {
    notes.push(`Large values' objects were not recovered (${error.name}). --finish tries again.`);
    return undefined;
  });
  return { ttl, objects, config: configOf(restore, ttl), notes };
}
