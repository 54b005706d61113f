import type * as dynamodb from "@aws-sdk/client-dynamodb";
import type { CapacityArgs, KeyArgs, TableArgs, UnitsArgs, WatchArgs } from "../../../components/args";
import { MAX_TAGS, tags as tagsSchema } from "../../../config/tags";
import { DEFAULT_RECOVERY_DAYS, keyOf, projectionOf } from "../../../model/aws/terms";
import type { StreamView } from "../../../model/spec";
import type { TableDescriptions } from "./observe";
import { type ScalingConfig, scalingConfig } from "./scaling-config";

type DescribedThroughput = Pick<
  dynamodb.GlobalSecondaryIndexDescription,
  "IndexName" | "ProvisionedThroughput" | "OnDemandThroughput"
>;

function mapOf<T>(entries: (readonly [string | undefined, T])[] = []): Record<string, T> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function maxThroughput({ OnDemandThroughput: caps }: DescribedThroughput): UnitsArgs | undefined {
  const [read, write] = [caps?.MaxReadRequestUnits, caps?.MaxWriteRequestUnits].map((cap) =>
    cap && cap > 0 ? cap : undefined,
  );
  return read || write ? { read, write } : undefined;
}

function projection({ Projection }: { Projection?: dynamodb.Projection }): "keys" | string[] | undefined {
  const kept = projectionOf(Projection?.ProjectionType, Projection?.NonKeyAttributes);
  return kept === "all" ? undefined : kept;
}

/** The tags that a stack file can hold, and the keys of the rest. */
function tagsOf(live: TableDescriptions): { tags: [string, string][]; leftOut: string[] } {
  const theirs = (live.tags ?? [])
    .map(({ Key = "", Value = "" }): [string, string] => [Key, Value])
    .filter(([key]) => !/^(aws|tablekeeper):/.test(key));
  const legal = theirs.filter((tag) => tagsSchema.safeParse(Object.fromEntries([tag])).success).slice(0, MAX_TAGS);
  // Pulumi takes a map whose only key is "secure" for an encrypted value.
  const tags = legal.length === 1 && legal[0]?.[0] === "secure" ? [] : legal;
  return { tags, leftOut: theirs.filter((tag) => !tags.includes(tag)).map(([key]) => key) };
}

/** The config that matches a live table, less what is default, and notes on what it cannot hold. */
export function tableConfig(
  live: TableDescriptions,
  mode: "adopt" | "watch",
): { config: TableArgs | WatchArgs; notes: string[] } {
  const { table } = live;
  const keys = (schema: dynamodb.KeySchemaElement[] = [], kind: dynamodb.KeyType): KeyArgs[] =>
    schema
      .filter(({ KeyType }) => KeyType === kind)
      .map(({ AttributeName: name = "" }) => {
        const key = keyOf(
          name,
          table.AttributeDefinitions?.find((known) => known.AttributeName === name)?.AttributeType,
        );
        return key.type === "string" ? name : key;
      });
  const oneOrMany = (list: KeyArgs[]): KeyArgs | KeyArgs[] | undefined => (list.length > 1 ? list : list[0]);

  const sides: ScalingConfig[] = [];
  const isProvisioned = table.BillingModeSummary?.BillingMode !== "PAY_PER_REQUEST";
  const throughput = (holder: DescribedThroughput): { capacity?: CapacityArgs; maxThroughput?: UnitsArgs } => {
    if (!isProvisioned) return { maxThroughput: maxThroughput(holder) };
    const read = scalingConfig(live, holder.IndexName, "read", holder.ProvisionedThroughput?.ReadCapacityUnits || 1);
    const write = scalingConfig(live, holder.IndexName, "write", holder.ProvisionedThroughput?.WriteCapacityUnits || 1);
    sides.push(read, write);
    return { capacity: { read: read.scaling, write: write.scaling } };
  };

  const customerKey = (arn: string | undefined): string | undefined => (live.isAwsManagedKey ? undefined : arn);
  const homeRegion = table.TableArn?.split(":")[3];
  const replicas = (table.Replicas ?? [])
    .filter(({ RegionName }) => RegionName !== homeRegion)
    .map(({ RegionName: region = "", KMSMasterKeyId }) =>
      customerKey(KMSMasterKeyId) ? { region, kmsKeyArn: KMSMasterKeyId } : region,
    );
  const view = table.StreamSpecification?.StreamEnabled ? table.StreamSpecification.StreamViewType : undefined;
  const kinesis = live.kinesis?.find(({ DestinationStatus }) => DestinationStatus === "ACTIVE");
  const insightsMode = live.insights?.ContributorInsightsMode === "THROTTLED_KEYS" ? "throttled-keys" : "all-keys";

  const shape: WatchArgs = {
    tableName: table.TableName ?? "",
    partitionKey: keys(table.KeySchema, "HASH")[0] ?? "",
    sortKey: keys(table.KeySchema, "RANGE")[0],
    ttl: live.ttl?.TimeToLiveStatus?.startsWith("ENABL") ? live.ttl.AttributeName : undefined,
    ...throughput(table),
    indexes: mapOf(
      table.GlobalSecondaryIndexes?.map((index) => [
        index.IndexName,
        {
          partitionKey: oneOrMany(keys(index.KeySchema, "HASH")) ?? [],
          sortKey: oneOrMany(keys(index.KeySchema, "RANGE")),
          projection: projection(index),
          ...throughput(index),
        },
      ]),
    ),
    localIndexes: mapOf(
      table.LocalSecondaryIndexes?.map((index) => [
        index.IndexName,
        { sortKey: keys(index.KeySchema, "RANGE")[0] ?? "", projection: projection(index) },
      ]),
    ),
    stream: view?.toLowerCase().replaceAll("_", "-") as StreamView | undefined,
    kinesis: kinesis && {
      streamArn: kinesis.StreamArn ?? "",
      timePrecision: kinesis.ApproximateCreationDateTimePrecision === "MICROSECOND" ? "microsecond" : undefined,
    },
    kmsKeyArn: customerKey(table.SSEDescription?.KMSMasterKeyArn),
    tableClass: table.TableClassSummary?.TableClass === "STANDARD_INFREQUENT_ACCESS" ? "infrequent-access" : undefined,
    contributorInsights: live.insights?.ContributorInsightsStatus === "ENABLED" ? insightsMode : undefined,
    replicas: replicas.length > 0 ? replicas : undefined,
    consistency: table.MultiRegionConsistency === "STRONG" ? "strong" : undefined,
    witness: table.GlobalTableWitnesses?.[0]?.RegionName,
  };
  const notes = [...live.unread, ...sides.flatMap((side) => side.notes)];
  if (mode === "watch") return { config: shape, notes };

  const scaling = sides.flatMap(({ adopted }) => adopted ?? []);
  const hasRecovery = live.recovery?.PointInTimeRecoveryStatus === "ENABLED";
  const recoveryDays = live.recovery?.RecoveryPeriodInDays;
  const { tags, leftOut } = tagsOf(live);
  const config: TableArgs = {
    ...shape,
    awsManagedKey: live.isAwsManagedKey || undefined,
    pointInTimeRecovery: hasRecovery ? undefined : false,
    recoveryDays: hasRecovery && recoveryDays !== DEFAULT_RECOVERY_DAYS ? recoveryDays : undefined,
    deletionProtection: table.DeletionProtectionEnabled ? undefined : false,
    resourcePolicy: live.resourcePolicy && JSON.parse(live.resourcePolicy),
    tags: mapOf(tags),
    adopt: scaling.length > 0 ? { scaling } : true,
  };
  const tagNotes = leftOut.map(
    (key) => `The tag ${JSON.stringify(key)} has no form here, and goes when adopt is removed`,
  );
  return { config, notes: [...notes, ...tagNotes] };
}
