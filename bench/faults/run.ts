import { resolve } from "node:path";
import { checkHistories } from "../../test/client/faults/histories";
import { MODELS } from "../../test/client/faults/models";

// Arguments: the number of calls, the seed, the built client to check, and an older release's client to run beside it.
const [calls = 10_000, seed = 1, client = "dist/client", older] = process.argv.slice(2);

async function main() {
  process.removeAllListeners("warning");
  const api = require(resolve(client));
  const olderApi = older && require(resolve(older));
  const names = Object.keys(MODELS);
  const rows = {};
  for (const name of names) {
    const { wrong, ...totals } = await checkHistories(api, name, Number(calls) / names.length, seed, 4, olderApi);
    rows[name] = { ...totals, "wrong histories": wrong.length };
    if (wrong.length === 0) continue;
    console.log(`${name}: the first history that no order explains`);
    console.table(wrong[0].map((call) => ({ ...call, result: JSON.stringify(call.result) })));
    process.exitCode = 1;
  }
  const sum = (column) => [column, Object.values(rows).reduce((total, row) => total + row[column], 0)];
  console.table({ ...rows, All: Object.fromEntries(Object.keys(rows[names[0]]).map(sum)) });
}

void main();
