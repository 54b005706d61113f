import type { Command } from "commander";
import { stringify } from "yaml";
import { observe } from "./observe";
import { tableConfig } from "./table-config";

export function configure(command: Command): void {
  command
    .argument("<table>", "the table's name in AWS")
    .option("--region <region>", "default: the region of your AWS settings")
    .option("--watch", "print the config that watches the table, not the one that adopts it")
    .action(async (tableName: string, options: { region?: string; watch?: boolean }) => {
      const { config, notes } = tableConfig(
        await observe(tableName, options.region),
        options.watch ? "watch" : "adopt",
      );
      const group = options.watch ? "tablekeeper:watch" : "tablekeeper:tables";
      const advice = options.watch
        ? []
        : ["Deploy this as it is, which changes nothing on the table. Then remove adopt"];
      for (const note of notes) console.error(`warning: ${note}.`);
      const comments = [...advice, ...notes].map((line) => `# ${line}.\n`).join("");
      // YAML 1.1 quotes the words, such as "on", that some readers take for booleans.
      process.stdout.write(comments + stringify({ config: { [group]: { [tableName]: config } } }, { version: "1.1" }));
    });
}
