import type { SourceTableFeatureDetails, StreamViewType, TableClass } from "@aws-sdk/client-dynamodb";
import { streamViewCode, tableClassCode } from "../../model/aws/terms";
import type { TableContext } from "../../model/context";
import { observe, type TableDescriptions } from "../audit/describe/observe";
import { type Aws, findTable } from "./aws";
import type { Source } from "./sources";

/** What a deleted table's config record, or else its backup, still tells. It is protected, as a new table would be. */
function remembered(context: TableContext | undefined, features: SourceTableFeatureDetails = {}): TableDescriptions {
  const recovery = { PointInTimeRecoveryStatus: "ENABLED" } as const;
  if (!context) {
    const table = { DeletionProtectionEnabled: true, StreamSpecification: features.StreamDescription };
    return { table, recovery, ttl: features.TimeToLiveDescription, unread: [] };
  }
  const { spec } = context;
  const view = streamViewCode(spec) as StreamViewType | undefined;
  return {
    table: {
      DeletionProtectionEnabled: true,
      StreamSpecification: { StreamEnabled: view !== undefined, StreamViewType: view },
      TableClassSummary: { TableClass: tableClassCode(spec) as TableClass },
      SSEDescription: spec.kmsKeyArn ? { KMSMasterKeyArn: String(spec.kmsKeyArn) } : undefined,
      Replicas: spec.replicas.map(({ region, kmsKeyArn }) => ({
        RegionName: region,
        KMSMasterKeyId: kmsKeyArn as string | undefined,
      })),
    },
    recovery,
    ttl: spec.ttl ? { TimeToLiveStatus: "ENABLED", AttributeName: spec.ttl } : undefined,
    unread: [],
  };
}

/** The settings that the restored table is to have: those of the table in use today. If that is gone, it has no name. */
export async function readWantedSettings(
  aws: Aws,
  oldName: string,
  source: Source,
  context?: TableContext,
): Promise<TableDescriptions> {
  if (await findTable(aws, oldName)) return observe(oldName, aws.region);
  if (context || source.kind === "point-in-time" || source.kind === "aws-backup") return remembered(context);
  const { BackupDescription } = await aws.dynamodb.describeBackup({ BackupArn: source.arn });
  return remembered(undefined, BackupDescription?.SourceTableFeatureDetails);
}

/** The attribute by which items expire, if TTL is on. */
export function ttlAttribute({ ttl }: TableDescriptions): string | undefined {
  return ttl?.TimeToLiveStatus?.startsWith("ENABL") ? ttl.AttributeName : undefined;
}
