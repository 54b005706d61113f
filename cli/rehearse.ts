import type { Command } from "commander";
import { goOffline } from "../rehearsal/local/offline";
import { type RehearsalOptions, rehearse } from "../rehearsal/local/rehearse";
import { withStackOptions } from "./stack-options";

export function configure(command: Command): void {
  withStackOptions(command)
    .option("--preview <file>", "where to write the graphs", ".tablekeeper/preview.html")
    .action((options: RehearsalOptions) => {
      goOffline(process.env);
      return rehearse(options);
    });
}
