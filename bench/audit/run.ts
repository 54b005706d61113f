import { Command, Option } from "commander";
import { traceDrills } from "../drills/traces";
import { advice } from "./advice";
import { scale } from "./scale";

const PARTS = ["advice", "scale"];

async function main(folders, { only = PARTS, tables }) {
  const drills = folders.flatMap(traceDrills);
  if (only.includes("advice") && drills.length > 0) await advice(drills);
  if (only.includes("scale")) await scale(drills, Number(tables));
}

new Command("npm run bench -- audit")
  .argument("[folders...]", "folders of traffic files, each two weeks long or more")
  .addOption(new Option("--only <parts...>", "run only these parts").choices(PARTS))
  .option("--tables <count>", "the size of the larger account", "200")
  .action(main)
  .parseAsync();
