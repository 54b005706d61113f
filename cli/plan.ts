import type { Command } from "commander";
import { monthlyCost } from "../plan/cost";
import type { PlannedResource } from "../plan/planned-resource";
import { runProgram, type StackChoice } from "../plan/program";
import { quotaWarnings } from "../plan/quotas";
import { costText } from "./cost-text";
import { planText } from "./plan-text";
import { withStackOptions } from "./stack-options";

function withoutSecrets({ secrets = [], ...resource }: PlannedResource): PlannedResource {
  const hidden = Object.fromEntries(secrets.map((name) => [name, "[secret]"]));
  return { ...resource, inputs: { ...resource.inputs, ...hidden }, outputs: { ...resource.outputs, ...hidden } };
}

export function configure(command: Command): void {
  withStackOptions(command)
    .option("--json", "print { resources, cost, warnings } as JSON")
    .action(async (options: StackChoice & { json?: boolean }) => {
      const resources = await runProgram(options);
      const cost = monthlyCost(resources);
      const warnings = quotaWarnings(resources);
      if (options.json)
        return console.log(JSON.stringify({ resources: resources.map(withoutSecrets), cost, warnings }, undefined, 2));
      const quotas = warnings.map((warning) => `Quota: ${warning}`).join("\n");
      console.log([planText(resources), costText(cost), quotas].filter(Boolean).join("\n\n"));
    });
}
