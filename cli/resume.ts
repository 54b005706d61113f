import type { Command } from "commander";
import { deletePause } from "../remediation/pause-switch";
import { forEachKeeper, type KeeperOptions, withKeeperOptions } from "./deployed-keepers";

export function configure(command: Command): void {
  withKeeperOptions(command).action((options: KeeperOptions) =>
    forEachKeeper(options, async ({ dynamodb, controlTable, region }) => {
      await deletePause(dynamodb, controlTable);
      return `${controlTable} in ${region}: remediation is not paused.`;
    }),
  );
}
