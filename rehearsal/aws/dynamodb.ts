import type {
  DescribeContributorInsightsOutput,
  DescribeTableInput,
  DescribeTableOutput,
  GlobalSecondaryIndexDescription,
} from "@aws-sdk/client-dynamodb";
import type { ScaledTable } from "../dynamodb/scaled-table";
import { OnDemandThroughput, ProvisionedThroughput } from "../dynamodb/throughput";
import { ControlTable } from "./control-table";
import { awsError } from "./service";

/** DynamoDB's API: the control table's items, and the description of the modelled table. */
export class DynamoService extends ControlTable {
  constructor(
    private readonly tableName: string,
    private readonly table: ScaledTable,
  ) {
    super();
  }

  DescribeTable({ TableName }: DescribeTableInput): DescribeTableOutput {
    if (TableName !== this.tableName) throw awsError("ResourceNotFoundException", `Table: ${TableName} not found`);
    const { IndexStatus: TableStatus, ...own } = this.describe(undefined);
    const indexes = this.table.model.indexNames.map((IndexName) => ({ IndexName, ...this.describe(IndexName) }));
    return {
      Table: {
        ...own,
        TableName,
        TableStatus,
        ...(this.table.targets.length === 0 && { BillingModeSummary: { BillingMode: "PAY_PER_REQUEST" } }),
        ...(indexes.length > 0 && { GlobalSecondaryIndexes: indexes }),
      },
    };
  }

  /** The model has no keys to rank. */
  DescribeContributorInsights(): DescribeContributorInsightsOutput {
    return { ContributorInsightsRuleList: [] };
  }

  private describe(index: string | undefined): GlobalSecondaryIndexDescription {
    const [read, write] = [this.table.model.throughputOf("read", index), this.table.model.throughputOf("write", index)];
    const units = (of: unknown): number => (of instanceof ProvisionedThroughput ? of.units : 0);
    const cap = (of: unknown): number => (of instanceof OnDemandThroughput ? (of.maxUnits ?? -1) : -1);
    const { isUpdating, lastIncreaseMs } = this.table.updatesOf(index);
    return {
      IndexStatus: isUpdating ? "UPDATING" : "ACTIVE",
      ProvisionedThroughput: {
        ReadCapacityUnits: units(read),
        WriteCapacityUnits: units(write),
        LastIncreaseDateTime: lastIncreaseMs === undefined ? undefined : new Date(lastIncreaseMs),
      },
      ...(Math.max(cap(read), cap(write)) > 0 && {
        OnDemandThroughput: { MaxReadRequestUnits: cap(read), MaxWriteRequestUnits: cap(write) },
      }),
    };
  }
}
