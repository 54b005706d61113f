import type * as dynamodb from "@aws-sdk/client-dynamodb";
import type { Lease } from "../../model/records/remediation";
import { scalableDimension, scalingResourceId } from "../../model/scalable";
import type { TableDescriptions } from "../audit/describe/observe";
import { type Aws, addTags, isProvisioned } from "./aws";

/** One change to the restored table. Each is a call of its own, since AWS refuses most of them together. */
export interface PutBackStep {
  what: string;
  run(aws: Aws): Promise<unknown>;
}

/** The table in use beside the restored one. */
export interface TablePair {
  wanted: TableDescriptions;
  restored: TableDescriptions;
  /** Whether a stack owns the table. Its deploy then adds what AWS would not let it make a second time. */
  isOwned: boolean;
  leases: Lease[];
}

type Table = dynamodb.TableDescription;
type Index = dynamodb.GlobalSecondaryIndexDescription;

const stepIf = (isNeeded: unknown, what: string, run: PutBackStep["run"]): PutBackStep[] =>
  isNeeded ? [{ what, run }] : [];
const differ = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
const indexesOf = (table: Table): Index[] => table.GlobalSecondaryIndexes ?? [];
const indexIn = (table: Table, { IndexName }: Index): Index | undefined =>
  indexesOf(table).find((index) => index.IndexName === IndexName);

function update(
  { table }: TableDescriptions,
  change: Omit<dynamodb.UpdateTableInput, "TableName">,
): PutBackStep["run"] {
  return (aws) => aws.dynamodb.updateTable({ TableName: table.TableName, ...change });
}

function unitsOf({ ProvisionedThroughput: units }: Table | Index): dynamodb.ProvisionedThroughput {
  return { ReadCapacityUnits: units?.ReadCapacityUnits, WriteCapacityUnits: units?.WriteCapacityUnits };
}

/** AWS's word for no maximum is -1. */
function maximumsOf({ OnDemandThroughput: max }: Table | Index): dynamodb.OnDemandThroughput {
  return { MaxReadRequestUnits: max?.MaxReadRequestUnits ?? -1, MaxWriteRequestUnits: max?.MaxWriteRequestUnits ?? -1 };
}

/** A restore has the billing and capacity of its own moment, and today's traffic needs today's. */
function capacitySteps({ wanted: { table: old }, restored }: TablePair): PutBackStep[] {
  const { table } = restored;
  const isSwitch = isProvisioned(old) !== isProvisioned(table);
  const pairs = indexesOf(table).map((index) => [indexIn(old, index) ?? old, index] as const);
  if (!isProvisioned(old)) {
    return [
      ...stepIf(isSwitch, "on-demand billing", update(restored, { BillingMode: "PAY_PER_REQUEST" })),
      ...stepIf(
        differ(maximumsOf(old), maximumsOf(table)),
        "maximum throughput",
        update(restored, { OnDemandThroughput: maximumsOf(old) }),
      ),
      ...pairs.flatMap(([like, index]) => {
        const Update = { IndexName: index.IndexName, OnDemandThroughput: maximumsOf(like) };
        const change = update(restored, { GlobalSecondaryIndexUpdates: [{ Update }] });
        return stepIf(differ(maximumsOf(like), maximumsOf(index)), `maximum throughput of ${index.IndexName}`, change);
      }),
    ];
  }
  const updates = pairs
    .filter(([like, index]) => differ(unitsOf(like), unitsOf(index)))
    .map(([like, { IndexName }]) => ({ Update: { IndexName, ProvisionedThroughput: unitsOf(like) } }));
  const change = {
    ...(isSwitch && { BillingMode: "PROVISIONED" as const }),
    ...(differ(unitsOf(old), unitsOf(table)) && { ProvisionedThroughput: unitsOf(old) }),
    ...(updates.length > 0 && { GlobalSecondaryIndexUpdates: updates }),
  };
  return stepIf(Object.keys(change).length > 0, "capacity", update(restored, change));
}

function definitionOf(table: Table, index: Index | undefined): unknown {
  const typeOf = (name?: string): unknown =>
    table.AttributeDefinitions?.find(({ AttributeName }) => AttributeName === name)?.AttributeType;
  const keys = index?.KeySchema?.map(({ AttributeName, KeyType }) => [AttributeName, KeyType, typeOf(AttributeName)]);
  return [keys, index?.Projection?.ProjectionType, index?.Projection?.NonKeyAttributes?.toSorted() ?? []];
}

/** Indexes that were added, changed or removed since the restored moment. They hold no data of their own. */
function indexSteps({ wanted: { table: old }, restored }: TablePair): PutBackStep[] {
  const { table } = restored;
  const isStale = (index: Index): boolean =>
    differ(definitionOf(old, indexIn(old, index)), definitionOf(table, indexIn(table, index)));
  const drop = ({ IndexName }: Index): PutBackStep => ({
    what: `removal of the outdated index ${IndexName}`,
    run: update(restored, { GlobalSecondaryIndexUpdates: [{ Delete: { IndexName } }] }),
  });
  const build = (index: Index): PutBackStep => {
    const { IndexName, KeySchema = [], Projection, OnDemandThroughput } = index;
    const throughput = isProvisioned(old) ? { ProvisionedThroughput: unitsOf(index) } : { OnDemandThroughput };
    const isKey = (name?: string): boolean => KeySchema.some(({ AttributeName }) => AttributeName === name);
    return {
      what: `index ${IndexName}`,
      run: update(restored, {
        AttributeDefinitions: old.AttributeDefinitions?.filter(({ AttributeName }) => isKey(AttributeName)),
        GlobalSecondaryIndexUpdates: [{ Create: { IndexName, KeySchema, Projection, ...throughput } }],
      }),
    };
  };
  return [...indexesOf(table).filter(isStale).map(drop), ...indexesOf(old).filter(isStale).map(build)];
}

function encryptionSteps({ wanted, restored }: TablePair): PutBackStep[] {
  const key = wanted.table.SSEDescription?.KMSMasterKeyArn;
  const named = key && { SSEType: "KMS" as const, KMSMasterKeyId: wanted.isAwsManagedKey ? undefined : key };
  const change = update(restored, { SSESpecification: { Enabled: key !== undefined, ...named } });
  return stepIf(key !== restored.table.SSEDescription?.KMSMasterKeyArn, "encryption key", change);
}

/** The same scaling under the new name. A minimum that remediation raised is left behind with its lease. */
function scalingSteps({ wanted, restored, leases }: TablePair): PutBackStep[] {
  const [oldName, name] = [String(wanted.table.TableName), String(restored.table.TableName)];
  const moved = <T extends { ResourceId?: string }>(one: T): T & { ResourceId: string } => ({
    ...one,
    ResourceId: String(one.ResourceId).replace(scalingResourceId(oldName), scalingResourceId(name)),
  });
  const { targets = [], policies = [], schedules = [] } = wanted;
  return stepIf(targets.length > 0, "auto scaling", async ({ scaling }) => {
    for (const { RoleARN: _serviceRole, ...target } of targets) {
      const lease = leases.find(
        ({ index, side, floor }) =>
          target.ResourceId === scalingResourceId(oldName, index) &&
          target.ScalableDimension === scalableDimension(side, index) &&
          target.MinCapacity === floor,
      );
      await scaling.registerScalableTarget({ ...moved(target), MinCapacity: lease?.restoreTo ?? target.MinCapacity });
    }
    for (const policy of policies) await scaling.putScalingPolicy(moved(policy));
    for (const schedule of schedules.filter(({ EndTime }) => !EndTime || EndTime > new Date())) {
      await scaling.putScheduledAction({ ...moved(schedule), ScalableDimension: schedule.ScalableDimension });
    }
  });
}

function kinesisSteps({ wanted, restored }: TablePair): PutBackStep[] {
  const live = ({ kinesis }: TableDescriptions): dynamodb.KinesisDataStreamDestination | undefined =>
    kinesis?.find(({ DestinationStatus }) => /ACTIVE|ENABLING|UPDATING/.test(String(DestinationStatus)));
  const { StreamArn, ApproximateCreationDateTimePrecision } = live(wanted) ?? {};
  return stepIf(StreamArn && !live(restored), "Kinesis destination", (aws) =>
    aws.dynamodb.enableKinesisStreamingDestination({
      TableName: restored.table.TableName,
      StreamArn,
      EnableKinesisStreamingConfiguration: ApproximateCreationDateTimePrecision && {
        ApproximateCreationDateTimePrecision,
      },
    }),
  );
}

/** What a table has apart in each of its regions. */
export function regionalSteps(comparison: TablePair): PutBackStep[] {
  const { wanted, restored, isOwned } = comparison;
  const { TableName, TableArn: ResourceArn } = restored.table;
  const hasRecovery = ({ recovery }: TableDescriptions): boolean => recovery?.PointInTimeRecoveryStatus === "ENABLED";
  const hasInsights = ({ insights }: TableDescriptions): boolean =>
    /^ENABL/.test(`${insights?.ContributorInsightsStatus}`);
  const classOf = ({ table }: TableDescriptions): dynamodb.TableClass =>
    table.TableClassSummary?.TableClass ?? "STANDARD";
  // AWS's own tags cannot be set, and the Keeper's is set last, as the sign that all is done.
  const Tags = (wanted.tags ?? []).filter(({ Key }) => !/^(aws|tablekeeper):/.test(String(Key)));
  const oldArn = String(wanted.table.TableArn);
  const Policy = wanted.resourcePolicy
    ?.replaceAll(`${oldArn}"`, `${ResourceArn}"`)
    .replaceAll(`${oldArn}/`, `${ResourceArn}/`);
  return [
    ...stepIf(
      wanted.table.DeletionProtectionEnabled && !restored.table.DeletionProtectionEnabled,
      "deletion protection",
      update(restored, { DeletionProtectionEnabled: true }),
    ),
    ...stepIf(hasRecovery(wanted) && !hasRecovery(restored), "point-in-time recovery", (aws) =>
      aws.dynamodb.updateContinuousBackups({
        TableName,
        PointInTimeRecoverySpecification: {
          PointInTimeRecoveryEnabled: true,
          RecoveryPeriodInDays: wanted.recovery?.RecoveryPeriodInDays,
        },
      }),
    ),
    ...stepIf(Tags.length > 0, "tags", (aws) => addTags(aws, ResourceArn, Tags)),
    ...stepIf(classOf(wanted) !== classOf(restored), "table class", update(restored, { TableClass: classOf(wanted) })),
    ...stepIf(hasInsights(wanted) && !hasInsights(restored), "Contributor Insights", async (aws) => {
      const { ContributorInsightsMode } = wanted.insights ?? {};
      for (const IndexName of [undefined, ...indexesOf(wanted.table).map((index) => index.IndexName)].reverse()) {
        const old = await aws.dynamodb.describeContributorInsights({ TableName: wanted.table.TableName, IndexName });
        if (old.ContributorInsightsStatus !== "ENABLED") continue;
        const change = { TableName, IndexName, ContributorInsightsMode };
        await aws.dynamodb.updateContributorInsights({ ...change, ContributorInsightsAction: "ENABLE" });
      }
    }),
    ...(isOwned ? [] : kinesisSteps(comparison)),
    ...stepIf(Policy && !restored.resourcePolicy, "resource policy", (aws) =>
      aws.dynamodb.putResourcePolicy({ ResourceArn, Policy }),
    ),
  ];
}

/** The replicas that a table with items can be given. Strongly consistent ones need an empty table. */
export function wantedReplicas({ table }: TableDescriptions, home: string): dynamodb.ReplicaDescription[] {
  const replicas = table.MultiRegionConsistency === "STRONG" ? [] : (table.Replicas ?? []);
  return replicas.filter(({ RegionName }) => RegionName !== home);
}

/** What the restored table still lacks, apart from TTL, in an order that AWS accepts. */
export function putBackSteps(comparison: TablePair, home: string): PutBackStep[] {
  const { wanted, restored, isOwned } = comparison;
  const { StreamSpecification } = wanted.table;
  const hasReplica = (region?: string): unknown => restored.table.Replicas?.some((one) => one.RegionName === region);
  return [
    // Of a deleted table, the backup knows these best.
    ...(wanted.table.TableName ? [capacitySteps, indexSteps, encryptionSteps].flatMap((part) => part(comparison)) : []),
    ...stepIf(
      StreamSpecification?.StreamEnabled && !restored.table.StreamSpecification?.StreamEnabled,
      "stream",
      update(restored, { StreamSpecification }),
    ),
    ...(isOwned ? [] : scalingSteps(comparison)),
    ...regionalSteps(comparison),
    ...wantedReplicas(wanted, home).flatMap(({ RegionName, KMSMasterKeyId }) => {
      const Create = { RegionName, KMSMasterKeyId: wanted.isAwsManagedKey ? undefined : KMSMasterKeyId };
      return stepIf(
        !hasReplica(RegionName),
        `replica in ${RegionName}`,
        update(restored, { ReplicaUpdates: [{ Create }] }),
      );
    }),
  ];
}
