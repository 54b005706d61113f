import {
  DescribeTableCommand,
  DescribeTimeToLiveCommand,
  type GlobalSecondaryIndexDescription,
  type KeySchemaElement,
  type TableDescription,
} from "@aws-sdk/client-dynamodb";
import { sameValue } from "../../../client/core/compare";
import type { RawItem } from "../../../client/core/decode";
import type { DynamoClient } from "../../../client/core/send";
import { itemBytes, writeUnits } from "../../../model/aws/item-size";
import type { TableClass } from "../../../model/spec";
import { attributeOf, type ItemChange, undoneItem } from "./change";

interface Index {
  keyNames: string[];
  /** Its attributes beside the keys, or undefined if it has them all. */
  projected?: string[];
}

/** What an undo needs to know of the table that it repairs. */
export interface TableToRepair {
  name: string;
  arn: string;
  /** Tells a table from an earlier one of the same name. */
  id?: string;
  keyNames: string[];
  /** `S`, `N` or `B`, for each key of the table and its indexes. */
  keyTypes: Map<string, string>;
  indexes: Index[];
  ttlAttribute?: string;
  tableClass: TableClass;
  /** The other regions of a global table. */
  replicaRegions: string[];
  /** Whether a write in another region can arrive after one of ours, and lose to it. */
  hasLateReplicas: boolean;
  /** In write capacity units a second. */
  defaultWriteRate: number;
}

/** Half of what one partition takes, since a bad job's items may all be in one. */
const DEFAULT_WRITE_RATE = 500;

function keyNamesOf(schema: KeySchemaElement[] = []): string[] {
  const partitionFirst = schema.toSorted((a, b) => String(a.KeyType).localeCompare(String(b.KeyType)));
  return partitionFirst.map(({ AttributeName }) => AttributeName as string);
}

function indexOf({ KeySchema, Projection }: GlobalSecondaryIndexDescription): Index {
  const projected = Projection?.ProjectionType === "ALL" ? undefined : (Projection?.NonKeyAttributes ?? []);
  return { keyNames: keyNamesOf(KeySchema), projected };
}

/** Leaves half of the smallest capacity to the applications. An on-demand table reports 0, or -1 for no maximum. */
function defaultWriteRate(table: TableDescription): number {
  const halves = [table, ...(table.GlobalSecondaryIndexes ?? [])]
    .map((one) => one.ProvisionedThroughput?.WriteCapacityUnits || (one.OnDemandThroughput?.MaxWriteRequestUnits ?? 0))
    .filter((units) => units > 0)
    .map((units) => Math.ceil(units / 2));
  return Math.min(DEFAULT_WRITE_RATE, ...halves);
}

export async function readLiveTable(client: DynamoClient, TableName: string, region: string): Promise<TableToRepair> {
  const { Table: table = {} } = await client.send(new DescribeTableCommand({ TableName })).catch((cause: Error) => {
    if (cause.name !== "ResourceNotFoundException") throw cause;
    const advice = 'Give its name in AWS, and check --region. A deleted table needs "tablekeeper restore".';
    throw new Error(`There is no table ${TableName} in ${region}. ${advice}`, { cause });
  });
  const { TimeToLiveDescription: ttl } = await client.send(new DescribeTimeToLiveCommand({ TableName }));
  const replicaRegions = (table.Replicas ?? []).map((one) => String(one.RegionName)).filter((one) => one !== region);
  // A global table of the 2017 version does not list its replicas here.
  const isReplicated = replicaRegions.length > 0 || table.GlobalTableVersion === "2017.11.29";
  return {
    name: TableName,
    arn: String(table.TableArn),
    id: table.TableId,
    keyNames: keyNamesOf(table.KeySchema),
    keyTypes: new Map(table.AttributeDefinitions?.map((one) => [String(one.AttributeName), String(one.AttributeType)])),
    indexes: [...(table.GlobalSecondaryIndexes ?? []), ...(table.LocalSecondaryIndexes ?? [])].map(indexOf),
    ttlAttribute: ttl?.TimeToLiveStatus?.startsWith("ENABL") ? ttl.AttributeName : undefined,
    tableClass: table.TableClassSummary?.TableClass === "STANDARD_INFREQUENT_ACCESS" ? "infrequent-access" : "standard",
    replicaRegions,
    hasLateReplicas: isReplicated && table.MultiRegionConsistency !== "STRONG",
    defaultWriteRate: defaultWriteRate(table),
  };
}

/** How many entries of an index are written when one item becomes another. */
function indexWrites({ keyNames, projected }: Index, from: RawItem | undefined, to: RawItem | undefined): number {
  const differs = (name: string): boolean => !sameValue(attributeOf(from, name), attributeOf(to, name));
  const entries = [from, to].filter((item) => keyNames.every((name) => attributeOf(item, name))).length;
  if (entries < 2 || keyNames.some(differs)) return entries;
  return !projected || projected.some(differs) ? 1 : 0;
}

/** The write capacity units that undoing a change takes in one region, with the table's indexes. */
export function writeUnitsOf({ indexes }: TableToRepair, change: ItemChange): number {
  const units = writeUnits(Math.max(itemBytes(change.before ?? {}), itemBytes(change.after ?? {})));
  if (indexes.length === 0) return units;
  const undone = undoneItem(change);
  const ofIndex = (index: Index): number => indexWrites(index, change.after, undone) * (index.projected ? 1 : units);
  return indexes.reduce((sum, index) => sum + ofIndex(index), units);
}
