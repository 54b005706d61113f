import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { builtFile } from "../../runtime/built-files";
import { type AccountTable, type AuditReading, placeKey, UNREAD_REGION } from "./account";
import type { AccountTerms } from "./advice/terms";
import { conclude, type ExaminedTable, type JudgedTable } from "./conclude";
import type { TableTask } from "./judge-table";

/** Judges an account's tables on every core. Only as many are in memory as there are cores. */
export async function judgeTables(
  account: AuditReading,
  terms: AccountTerms,
  onJudged: () => void = () => {},
): Promise<JudgedTable[]> {
  const { tableCount, readAtMs, regions } = account;
  const tables = account.tables[Symbol.asyncIterator]();
  const taskOf = (table: AccountTable): TableTask => ({
    table,
    region: regions[placeKey(table)] ?? UNREAD_REGION,
    readAtMs,
    terms: { ...terms, tableCount },
  });
  const examined: ExaminedTable[] = [];
  const workers = Array.from(
    { length: Math.min(availableParallelism(), tableCount) },
    () => new Worker(builtFile("tools", "audit", "judge-worker.js")),
  );
  const work = async (worker: Worker): Promise<void> => {
    for (let next = await tables.next(); !next.done; next = await tables.next()) {
      worker.postMessage(taskOf(next.value));
      examined.push(...((await once(worker, "message")) as [ExaminedTable]));
      onJudged();
    }
  };
  try {
    await Promise.all(workers.map(work));
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
  return conclude(examined, terms);
}
