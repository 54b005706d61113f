import * as scaling from "@aws-sdk/client-application-auto-scaling";
import * as dynamodb from "@aws-sdk/client-dynamodb";
import { DescribeKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { scalingResourceId } from "../../model/scalable";

/** All that AWS says of a table. */
export interface Observation {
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

async function gather<Page, Item>(
  pages: AsyncIterable<Page>,
  items: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const all: Item[] = [];
  for await (const page of pages) all.push(...(items(page) ?? []));
  return all;
}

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

async function listTags(
  client: dynamodb.DynamoDBClient,
  ResourceArn?: string,
  NextToken?: string,
): Promise<dynamodb.Tag[]> {
  const page = await client.send(new dynamodb.ListTagsOfResourceCommand({ ResourceArn, NextToken }));
  return [...(page.Tags ?? []), ...(page.NextToken ? await listTags(client, ResourceArn, page.NextToken) : [])];
}

/** Reads a table, given by its name or its ARN, and its auto scaling. Makes read-only calls. */
export async function observe(nameOrArn: string, givenRegion?: string): Promise<Observation> {
  const region = nameOrArn.startsWith("arn:") ? nameOrArn.split(":")[3] : givenRegion;
  const client = new dynamodb.DynamoDBClient({ region });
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
  const paging = { client: new scaling.ApplicationAutoScalingClient({ region }) };
  const forEachHolder = async <T>(
    read: (query: { ServiceNamespace: "dynamodb"; ResourceId: string }) => Promise<T[]>,
  ): Promise<T[]> =>
    (await Promise.all(resourceIds.map((ResourceId) => read({ ServiceNamespace: "dynamodb", ResourceId })))).flat();
  const KeyId = table.SSEDescription?.KMSMasterKeyArn;

  const [ttl, backups, tags, kinesis, insights, policy, key, targets, policies, schedules] = await Promise.all([
    part("ttl", client.send(new dynamodb.DescribeTimeToLiveCommand({ TableName }))),
    part("pointInTimeRecovery", client.send(new dynamodb.DescribeContinuousBackupsCommand({ TableName }))),
    part("tags", listTags(client, table.TableArn)),
    part("kinesis", client.send(new dynamodb.DescribeKinesisStreamingDestinationCommand({ TableName }))),
    part("contributorInsights", client.send(new dynamodb.DescribeContributorInsightsCommand({ TableName }))),
    part("resourcePolicy", client.send(new dynamodb.GetResourcePolicyCommand({ ResourceArn: table.TableArn }))),
    KeyId ? part("The key's manager", new KMSClient({ region }).send(new DescribeKeyCommand({ KeyId }))) : undefined,
    part(
      "Auto scaling's bounds",
      forEachHolder(({ ServiceNamespace, ResourceId }) =>
        gather(
          scaling.paginateDescribeScalableTargets(paging, { ServiceNamespace, ResourceIds: [ResourceId] }),
          (page) => page.ScalableTargets,
        ),
      ),
    ),
    part(
      "Auto scaling's policies",
      forEachHolder((query) =>
        gather(scaling.paginateDescribeScalingPolicies(paging, query), (p) => p.ScalingPolicies),
      ),
    ),
    part(
      "Auto scaling's schedules",
      forEachHolder((query) =>
        gather(scaling.paginateDescribeScheduledActions(paging, query), (p) => p.ScheduledActions),
      ),
    ),
  ]);
  return {
    table,
    ttl: ttl?.TimeToLiveDescription,
    recovery: backups?.ContinuousBackupsDescription?.PointInTimeRecoveryDescription,
    tags,
    kinesis: kinesis?.KinesisDataStreamDestinations,
    insights,
    resourcePolicy: policy?.Policy,
    isAwsManagedKey: key?.KeyMetadata?.KeyManager === "AWS",
    targets,
    policies,
    schedules,
    unread: unread.sort(),
  };
}
