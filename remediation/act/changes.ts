import { RegisterScalableTargetCommand } from "@aws-sdk/client-application-auto-scaling";
import { DeleteItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { applicationPartition, SEGMENTS_SORT_KEY } from "../../model/control";
import { sameSubject, type TableState } from "../../model/remediation-records";
import { scalableDimension, scalingResourceId } from "../../model/scalable";
import type { Decision } from "../decide";
import { atMinimum } from "../decide/leases";
import type { Run } from "../run";

export interface Outcome {
  /** With each change that was made moved to the journal. The rest stay pending for the next tick. */
  state: TableState;
  errors: Error[];
  /** Those of the errors that kept a floor from rising. */
  refusals: Error[];
}

/** Auto scaling was busy with the same target. The next tick will do. */
function isBusy({ name }: Error): boolean {
  return name === "ConcurrentUpdateException" || name === "ResourceInUseException";
}

async function setSegments({ clients, settings }: Run, tableName: string, count?: number): Promise<void> {
  const TableName = settings.controlTable;
  const Key = { pk: { S: applicationPartition(tableName) }, sk: { S: SEGMENTS_SORT_KEY } };
  if (count === undefined) await clients.dynamodb.send(new DeleteItemCommand({ TableName, Key }));
  else await clients.dynamodb.send(new PutItemCommand({ TableName, Item: { ...Key, segments: { N: String(count) } } }));
}

/** Makes the changes that have been written down. One that fails holds up no other. */
export async function makeChanges(run: Run, tableName: string, { state, floors }: Decision): Promise<Outcome> {
  const [leases, journal] = [[...state.leases], [...state.journal]];
  const outcome: Outcome = { state: { ...state, leases, journal }, errors: [], refusals: [] };
  for (const [i, lease] of leases.entries()) {
    const floor = floors.find((candidate) => sameSubject(candidate, lease));
    if (!floor) continue;
    try {
      // Only the minimum is sent: the maximum is Pulumi's, and is the spending limit.
      await run.clients.scaling.send(
        new RegisterScalableTargetCommand({
          ServiceNamespace: "dynamodb",
          ResourceId: scalingResourceId(tableName, floor.index),
          ScalableDimension: scalableDimension(floor.side, floor.index),
          MinCapacity: floor.min,
        }),
      );
      if (lease.pending) journal.push(lease.pending);
      leases[i] = atMinimum(lease, floor.min, run.now());
    } catch (error) {
      if (isBusy(error as Error)) continue;
      outcome.errors.push(error as Error);
      if (lease.phase === "held" && lease.pending) outcome.refusals.push(error as Error);
    }
  }
  if (state.segments?.pending) {
    const { pending, ...segments } = state.segments;
    try {
      await setSegments(run, tableName, segments.count);
      journal.push(pending);
      outcome.state.segments = segments.count === undefined ? undefined : segments;
    } catch (error) {
      outcome.errors.push(error as Error);
    }
  }
  return outcome;
}
