import * as scaling from "@aws-sdk/client-application-auto-scaling";
import * as dynamodb from "@aws-sdk/client-dynamodb";
import { DescribeKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { KEEPER_TAG } from "../../../model/names";
import { scalingResourceId } from "../../../model/scalable";
import { readPages } from "../../../remediation/invocation";
import { isOutOfUse } from "./features";

/** All that AWS says of a table. */
export interface TableDescriptions {
  table: dynamodb.TableDescription;
  ttl?: dynamodb.TimeToLiveDescription;
  recovery?: dynamodb.PointInTimeRecoveryDescription;
  tags?: dynamodb.Tag[];
  kinesis?: dynamodb.KinesisDataStreamDestination[];
  insights?: dynamodb.DescribeContributorInsightsOutput;
  resourcePolicy?: string;
  isAwsManagedKey?: boolean;
  targets?: scaling.ScalableTarget[];
  policies?: scaling.ScalingPolicy[];
  schedules?: scaling.ScheduledAction[];
  /** The parts that could not be read, each with the reason. */
  unread: string[];
}

/** The clients of the table's region. */
export interface TableClients {
  dynamodb: dynamodb.DynamoDBClient;
  scaling: scaling.ApplicationAutoScaling;
  kms: KMSClient;
}

const KEY_MANAGER = "The key's manager";

async function describeTable(client: dynamodb.DynamoDBClient, TableName: string): Promise<dynamodb.TableDescription> {
  try {
    const { Table = {} } = await client.send(new dynamodb.DescribeTableCommand({ TableName }));
    return Table;
  } catch (cause) {
    if (!(cause instanceof dynamodb.ResourceNotFoundException)) throw cause;
    const region = await client.config.region();
    throw new Error(`There is no table "${TableName}" in ${region}. Check the name, --region and the account.`, {
      cause,
    });
  }
}

/** Reads a table, given by its name or its ARN, and its auto scaling. Makes read-only calls. */
export function observe(nameOrArn: string, givenRegion?: string): Promise<TableDescriptions> {
  const region = nameOrArn.startsWith("arn:") ? nameOrArn.split(":")[3] : givenRegion;
  return observeWith(nameOrArn, {
    dynamodb: new dynamodb.DynamoDBClient({ region }),
    scaling: new scaling.ApplicationAutoScaling({ region }),
    kms: new KMSClient({ region }),
  });
}

/** Whether a stack of tablekeeper's owns the table. */
export function hasKeeper({ tags }: TableDescriptions): boolean {
  return tags?.some(({ Key }) => Key === KEEPER_TAG) ?? false;
}

/** An on-demand table has none to read. */
export function isScalingRead({ table, targets, policies, schedules }: TableDescriptions): boolean {
  return table.BillingModeSummary?.BillingMode === "PAY_PER_REQUEST" || Boolean(targets && policies && schedules);
}

/** Whether a config can say all that the table has. A deploy could remove a part that was not read. */
export function isWhollyRead(live: TableDescriptions): boolean {
  return live.unread.length === 0 && isScalingRead(live) && !isOutOfUse(live.table);
}

/** Whether an entry of `unread` is about a part that only a config needs, and no check of the table's health. */
export function isOnlyForConfig(unread: string): boolean {
  return ["ttl", "kinesis", "contributorInsights", "resourcePolicy", KEY_MANAGER].some((part) =>
    unread.startsWith(`${part} `),
  );
}

/** `observe`, through clients that have the caller's pacing and retries. */
export async function observeWith(nameOrArn: string, clients: TableClients): Promise<TableDescriptions> {
  const { dynamodb: client, scaling: scaler, kms } = clients;
  const table = await describeTable(client, nameOrArn);
  const { TableName = nameOrArn } = table;
  const unread: string[] = [];
  const part = <T>(name: string, reading: Promise<T>): Promise<T | undefined> =>
    reading.catch((error: Error) => {
      if (error.name !== "PolicyNotFoundException") unread.push(`${name} could not be read (${error.name})`);
      return undefined;
    });

  const indexes = (table.GlobalSecondaryIndexes ?? []).map(({ IndexName }) => IndexName);
  const isProvisioned = table.BillingModeSummary?.BillingMode !== "PAY_PER_REQUEST";
  const resourceIds = isProvisioned ? [undefined, ...indexes].map((index) => scalingResourceId(TableName, index)) : [];
  /** Every page about the table and about each index. */
  const scalingPages = async <Page extends { NextToken?: string }>(
    read: (query: { ServiceNamespace: "dynamodb"; ResourceId: string; NextToken?: string }) => Promise<Page>,
  ): Promise<Page[]> => {
    const pagesOf = (ResourceId: string): Promise<Page[]> =>
      readPages((NextToken) => read({ ServiceNamespace: "dynamodb", ResourceId, NextToken }));
    return (await Promise.all(resourceIds.map(pagesOf))).flat();
  };
  const { TableArn: ResourceArn } = table;
  const KeyId = table.SSEDescription?.KMSMasterKeyArn;

  const [ttl, backups, tags, kinesis, insights, policy, key, targets, policies, schedules] = await Promise.all([
    part("ttl", client.send(new dynamodb.DescribeTimeToLiveCommand({ TableName }))),
    part("pointInTimeRecovery", client.send(new dynamodb.DescribeContinuousBackupsCommand({ TableName }))),
    part(
      "tags",
      readPages((NextToken) => client.send(new dynamodb.ListTagsOfResourceCommand({ ResourceArn, NextToken }))),
    ),
    part("kinesis", client.send(new dynamodb.DescribeKinesisStreamingDestinationCommand({ TableName }))),
    part("contributorInsights", client.send(new dynamodb.DescribeContributorInsightsCommand({ TableName }))),
    part("resourcePolicy", client.send(new dynamodb.GetResourcePolicyCommand({ ResourceArn }))),
    KeyId ? part(KEY_MANAGER, kms.send(new DescribeKeyCommand({ KeyId }))) : undefined,
    part(
      "Auto scaling's bounds",
      scalingPages(({ ResourceId, ...query }) =>
        scaler.describeScalableTargets({ ...query, ResourceIds: [ResourceId] }),
      ),
    ),
    part(
      "Auto scaling's policies",
      scalingPages((query) => scaler.describeScalingPolicies(query)),
    ),
    part(
      "Auto scaling's schedules",
      scalingPages((query) => scaler.describeScheduledActions(query)),
    ),
  ]);
  return {
    table,
    ttl: ttl?.TimeToLiveDescription,
    recovery: backups?.ContinuousBackupsDescription?.PointInTimeRecoveryDescription,
    tags: tags?.flatMap(({ Tags = [] }) => Tags),
    kinesis: kinesis?.KinesisDataStreamDestinations,
    insights,
    resourcePolicy: policy?.Policy,
    isAwsManagedKey: key?.KeyMetadata?.KeyManager === "AWS",
    targets: targets?.flatMap(({ ScalableTargets = [] }) => ScalableTargets),
    policies: policies?.flatMap(({ ScalingPolicies = [] }) => ScalingPolicies),
    schedules: schedules?.flatMap(({ ScheduledActions = [] }) => ScheduledActions),
    unread: unread.sort(),
  };
}
