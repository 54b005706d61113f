import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { checkService } from "../../test/client/service/scenario";

const SERVICES = {
  tablekeeper: "../../examples/continue-watching/service.ts",
  ElectroDB: "./electrodb-service.ts",
};

/** The size of one service in two libraries, once each has passed the same checks. */
export async function serviceSizes() {
  const rows = {};
  for (const [name, file] of Object.entries(SERVICES)) {
    await checkService(require(file).continueWatching);
    const source = readFileSync(require.resolve(file), "utf8");
    rows[name] = {
      "lines of code": source.split("\n").filter((line) => /^\s*[^\s/*]/.test(line)).length,
      "bytes, minified": transformSync(source, { loader: "ts", minify: true }).code.length,
    };
  }
  return rows;
}
