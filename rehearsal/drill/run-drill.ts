import type { PlannedTable } from "../../plan/stack/planned-table";
import { type Baselines, playBaselines } from "./baselines";
import { type Check, checksOf } from "./checks";
import type { Drill } from "./drill";
import { type Outcome, play } from "./play";
import { type Responder, remediation } from "./responders";

export interface DrillResult {
  table: PlannedTable;
  drill: Drill;
  outcome: Outcome;
  baselines?: Baselines;
  checks: Check[];
  passed: boolean;
}

export async function runDrill(
  table: PlannedTable,
  drill: Drill,
  responder: Responder = remediation,
): Promise<DrillResult> {
  const outcome = await play(table, drill, responder);
  const baselines = drill.expect.beatsBaselines ? await playBaselines(table, drill) : undefined;
  const checks = checksOf(table, drill.expect, outcome, baselines);
  return { table, drill, outcome, baselines, checks, passed: checks.every(({ holds }) => holds) };
}
