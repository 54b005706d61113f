import type { Run } from "../run";
import { readSeries } from "./series";

const WINDOWS = { now: { periodSeconds: 300, periods: 3 }, day: { periodSeconds: 3600, periods: 25 } };

export type SizeWindow = keyof typeof WINDOWS;

/** The size that 95% of reads stayed under in the window's worst period: the pagination alarm allows 5%. 0 if idle. */
export async function readLargeReadBytes(run: Run, TableName: string, window: SizeWindow): Promise<number> {
  const query = { namespace: "Tablekeeper", name: "CollectionBytes", dimensions: { TableName }, statistic: "p95" };
  const [sizes] = await readSeries(run, [query], WINDOWS[window]);
  return Math.max(0, ...(sizes?.values() ?? []));
}
