import type { PlannedTable } from "../../plan/stack/planned-table";
import { type Baselines, type Check, checksOf } from "./checks";
import type { Drill } from "./drill";
import { type DrillOutcome, play, withOtherAlarms } from "./play";
import { autoScalingAlone, flatStep, type Responder, remediation } from "./responders";

async function playBaselines(table: PlannedTable, drill: Drill): Promise<Baselines> {
  return { autoScaling: await play(table, drill, autoScalingAlone), flatStep: await play(table, drill, flatStep) };
}

export interface DrillResult {
  table: PlannedTable;
  drill: Drill;
  outcome: DrillOutcome;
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
  const checks = checksOf(withOtherAlarms(table, drill), drill.expect, outcome, baselines);
  return { table, drill, outcome, baselines, checks, passed: checks.every(({ holds }) => holds) };
}
