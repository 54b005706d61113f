import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { KEEPER_TAG, keeperId } from "../../model/names";
import { originalName, restoreStamp } from "../../model/restored-names";
import type { TableSpec } from "../../model/spec";
import { leftBehindWarning, takeOverStops } from "../guards/take-over";
import { NO_HOOKS } from "../transform";
import { stop, warn } from "./preflight";
import type { TableSetting } from "./setting";

/*
 * How a key moves to a restored table. Pulumi deletes a resource that leaves the program, unless an earlier deploy
 * marked it as retained. So:
 *
 * | Deploy | Config                               | The old table, its indexes and policy | The restored table |
 * |--------|--------------------------------------|---------------------------------------|--------------------|
 * | 1      | `tableName: NEW, takesOverFrom: OLD` | Declared as they are, and retained    | Imported           |
 * | 2      | `tableName: NEW`                     | Dropped from the state, not from AWS  | As any other       |
 *
 * Both are in the state after the first, so a restored table's resources have logical names of their own. All else
 * (scaling, subscribers, alarms, grants) keeps its name and moves in the first deploy.
 */

type Setting = TableSetting<TableSpec>;

/** The start of the logical names of the resources that are one table's alone. */
export function logicalNameOf(name: string, tableName: unknown): string {
  const stamp = typeof tableName === "string" ? restoreStamp(tableName) : undefined;
  return stamp ? `${name}@${stamp}` : name;
}

/** The setting for the table and its indexes. To take over is to adopt those, and nothing else. */
export function tableResourceSetting(setting: Setting): Setting {
  const { name, spec } = setting;
  // Warm throughput is raised by the second deploy, since an import can change nothing.
  const indexes = Object.entries(spec.indexes).map(([index, own]) => [index, { ...own, warmThroughput: undefined }]);
  const adopting = {
    adopt: { scaling: [] },
    importFrom: undefined,
    warmThroughput: undefined,
    indexes: Object.fromEntries(indexes),
  };
  return {
    ...setting,
    name: logicalNameOf(name, spec.tableName),
    spec: { ...spec, ...(spec.takesOverFrom && adopting) },
  };
}

/** Every input that a deploy gives a table, and below, an index. */
export const TABLE_INPUTS = [
  ...["name", "region", "hashKey", "rangeKey", "attributes", "localSecondaryIndexes", "globalSecondaryIndexes"],
  ...["billingMode", "readCapacity", "writeCapacity", "onDemandThroughput", "warmThroughput", "tableClass", "ttl"],
  ...["streamEnabled", "streamViewType", "serverSideEncryption", "pointInTimeRecovery", "deletionProtectionEnabled"],
  ...["replicas", "globalTableWitness", "importTable", "tags", "tagsAll"],
];
export const INDEX_INPUTS = [
  ...["tableName", "indexName", "region", "keySchemas", "projection", "timeouts"],
  ...["provisionedThroughput", "onDemandThroughput", "warmThroughput"],
];

/** Each keeps the inputs that the state has for it. Those given here could create nothing. */
function retainOldResources({ name, spec }: Setting, indexes: string[], parent: pulumi.Resource): pulumi.Resource[] {
  const logicalName = logicalNameOf(name, spec.takesOverFrom);
  const retained = (ignoreChanges: string[]): pulumi.CustomResourceOptions => ({
    parent,
    ignoreChanges,
    retainOnDelete: true,
    protect: false,
    ...{ [NO_HOOKS]: true },
  });
  const table = new aws.dynamodb.Table(logicalName, {}, retained(TABLE_INPUTS));
  const noIndex = { tableName: "", indexName: "", keySchemas: [] };
  const noPolicy = { resourceArn: "", policy: "" };
  return [
    table,
    ...indexes.map(
      (index) => new aws.dynamodb.GlobalSecondaryIndex(`${logicalName}/${index}`, noIndex, retained(INDEX_INPUTS)),
    ),
    ...(spec.resourcePolicy
      ? [new aws.dynamodb.ResourcePolicy(logicalName, noPolicy, retained([...Object.keys(noPolicy), "region"]))]
      : []),
  ];
}

async function takeOver(setting: Setting, oldName: string, parent: pulumi.Resource): Promise<pulumi.Resource[]> {
  const { lookup, key, spec, at } = setting;
  const [restored, old, previous] = await Promise.all([
    lookup.table(String(spec.tableName)),
    lookup.table(oldName),
    lookup.previous(key),
  ]);
  const stops = takeOverStops({ spec, restored, old, previous });
  if (stops.length > 0) stop(stops, at);
  const message = "is for one deploy. Once that has succeeded, remove it and deploy again.";
  await warn([{ path: ["takesOverFrom"], message }], at, parent);
  // The record names the restored table only after the old one has been retained.
  if (!old || previous?.tableName !== oldName) return [];
  const declared = { ...previous.spec.indexes, ...spec.indexes };
  const indexes = [...old.indexes.keys()].filter((index) => Object.hasOwn(declared, index));
  return retainOldResources(setting, indexes, parent);
}

/** Nothing else tells of a table that has left the stack, so every deploy does, until it is deleted. */
async function warnOfTablesLeft({ scope, lookup, spec, at }: Setting, parent: pulumi.Resource): Promise<void> {
  const own = String(spec.tableName);
  const { names } = await aws.dynamodb.getTables({}, { parent });
  for (const name of names.filter((other) => other !== own && originalName(other) === originalName(own))) {
    // A table that is still being restored cannot be looked up, and a warning must not fail a deploy.
    const old = await lookup.table(name).catch(() => undefined);
    if (old?.tags[KEEPER_TAG] === keeperId(scope.identity)) await warn([leftBehindWarning(old)], at, parent);
  }
}

/** Runs `check` once the table that the key leaves, if any, is safe from deletion. */
export function afterTakeOver<T>(
  setting: Setting,
  parent: pulumi.Resource,
  check: () => pulumi.Output<T>,
): pulumi.Output<T> {
  const { name, spec } = setting;
  const isRestored = spec.takesOverFrom || logicalNameOf(name, spec.tableName) !== name;
  // A plan has no account to look in.
  if (!isRestored || !pulumi.runtime.hasEngine()) return check();
  const prepare = async (): Promise<pulumi.Output<string>[]> => {
    const retained = spec.takesOverFrom ? await takeOver(setting, spec.takesOverFrom, parent) : [];
    await warnOfTablesLeft(setting, parent);
    return retained.map(({ urn }) => urn);
  };
  return pulumi.output(prepare()).apply(check);
}
