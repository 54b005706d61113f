import { Command, Option } from "commander";
import { COARSE, traceDrills } from "../drills/traces";
import { sortFolders } from "../older-build";
import { advice } from "./advice";
import { noHarm } from "./no-harm";
import { scale } from "./scale";

const PARTS = ["advice", "no-harm", "scale"];

async function main(folders, { only = PARTS, tables, generated, seed }) {
  const { older, traffic } = sortFolders(folders);
  const drills = traffic.flatMap((folder) => traceDrills(folder, COARSE));
  if (only.includes("advice") && drills.length > 0) await advice(drills);
  if (only.includes("no-harm")) await noHarm(Number(generated), Number(seed), older);
  if (only.includes("scale")) await scale(drills, Number(tables), older);
}

new Command("npm run bench -- audit")
  .argument(
    "[folders...]",
    "folders of traffic files, each two weeks long or more, and the folder of an older build to time this one against",
  )
  .addOption(new Option("--only <parts...>", "run only these parts").choices(PARTS))
  .option("--tables <count>", "the size of the larger fleet", "2000")
  .option("--generated <count>", "how many generated tables no-harm advises", "1000")
  .option("--seed <number>", "the seed of its first account", "9000")
  .action(main)
  .parseAsync();
