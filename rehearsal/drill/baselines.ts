import type { PlannedTable } from "../../plan/stack/planned-table";
import type { Drill } from "./drill";
import { type Outcome, play } from "./play";
import { autoScalingAlone, flatStep } from "./responders";

/** The same drill, met in two other ways. */
export interface Baselines {
  autoScaling: Outcome;
  flatStep: Outcome;
}

export async function playBaselines(table: PlannedTable, drill: Drill): Promise<Baselines> {
  return { autoScaling: await play(table, drill, autoScalingAlone), flatStep: await play(table, drill, flatStep) };
}
