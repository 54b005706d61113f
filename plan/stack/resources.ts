import type { PlannedResource } from "../planned-resource";

/** The outputs of each planned resource of one type. `Outputs` names those that the caller reads. */
export function planned<Outputs>(resources: readonly PlannedResource[], type: string): Outputs[] {
  return resources.filter((resource) => resource.type === type).map(({ outputs }) => outputs as Outputs);
}
