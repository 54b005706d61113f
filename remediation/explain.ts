import type { TableContext } from "../model/context";
import type { AlertRecord } from "../model/records/paging";
import { TABLE_WRITES } from "../model/records/remediation";
import { viewOf } from "./capacity/capacity-state";
import { explainThrottling } from "./capacity/throttling";
import type { RemediationFinding } from "./finding";
import type { Invocation, Situation } from "./invocation";
import { withIndexWrites } from "./observe";
import { readCapacities } from "./observe/capacity";
import { readDetails } from "./observe/details";
import { readTraffic } from "./observe/traffic";
import type { TableFacts } from "./paging/notice";
import type { TableOutcome } from "./reconcile-table";

/** Why a replica is throttled. Its limits are taken to be the home region's, which DynamoDB copies to every replica. */
async function explainReplica(
  invocation: Invocation,
  table: TableContext,
  situation: Situation,
  { cause, part, replica }: AlertRecord,
): Promise<RemediationFinding[]> {
  const subjects = withIndexWrites(
    [cause === "throttled/write" ? TABLE_WRITES : { side: "read", index: part }],
    situation,
  );
  const [traffic, capacities] = await Promise.all([
    readTraffic(invocation, table.tableName, subjects, { replica }),
    readCapacities(invocation.clients, table.tableName).catch(() => []),
  ]);
  const view = viewOf({ traffic, capacities }, situation, []);
  return subjects
    .flatMap((subject) => explainThrottling(view.capacityState(subject), situation, view.minutes(subject), replica))
    .map((finding) => ({ ...finding, replica, diagnosis: `In ${replica}: ${finding.diagnosis}` }));
}

/** Adds what costs further calls, and so is read only once there is a message to carry it. No message waits for it. */
export async function explained(
  invocation: Invocation,
  outcome: TableOutcome,
  alerts: AlertRecord[],
): Promise<TableFacts> {
  const { table, situation } = outcome;
  if (!table) return outcome;
  const detailed = outcome.findings.map(async (finding) => {
    const details = await readDetails(invocation, table, finding.cause, finding.subject);
    return [{ ...finding, diagnosis: [finding.diagnosis, ...details].join(" ") }];
  });
  const ofReplicas = alerts
    .filter(
      ({ tableName, replica, cause, due }) =>
        tableName === table.tableName && due && replica && cause.startsWith("throttled"),
    )
    .map((alert) => explainReplica(invocation, table, situation, alert).catch(() => []));
  return { ...outcome, findings: (await Promise.all([...detailed, ...ofReplicas])).flat() };
}
