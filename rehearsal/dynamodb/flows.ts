import type { Side } from "../../model/spec";
import type { Traffic } from "./traffic";

/** Requests of one kind, and the capacity that each needs. No two flows draw on the same capacity. */
export interface Flow {
  side: Side;
  operation: string;
  perSecond: number;
  hotPerSecond: number;
  /** The table or index that is asked comes first. A write also draws on every index. */
  draws: { index: string | undefined; unitsEach: number }[];
}

export function flowsOf(traffic: Traffic, indexNames: readonly string[]): Flow[] {
  const { readUnits, writeUnits, indexes } = traffic;
  return [
    {
      side: "read",
      operation: traffic.readOperation,
      perSecond: traffic.reads,
      hotPerSecond: traffic.hotReads,
      draws: [{ index: undefined, unitsEach: readUnits }],
    },
    {
      side: "write",
      operation: traffic.writeOperation,
      perSecond: traffic.writes,
      hotPerSecond: traffic.hotWrites,
      draws: [
        { index: undefined, unitsEach: writeUnits },
        ...indexNames.map((index) => ({ index, unitsEach: indexes[index]?.writeUnits ?? writeUnits })),
      ],
    },
    ...indexNames.map(
      (index): Flow => ({
        side: "read",
        operation: "Query",
        perSecond: indexes[index]?.reads ?? 0,
        hotPerSecond: 0,
        draws: [{ index, unitsEach: readUnits }],
      }),
    ),
  ];
}

/** The units a second that traffic asks of one side of a table or an index, over a whole minute. */
export function demandUnits(traffic: Traffic, side: Side, index: string | undefined): number {
  for (const flow of flowsOf(traffic, index === undefined ? [] : [index])) {
    const draw = flow.side === side && flow.draws.find((one) => one.index === index);
    if (draw) return (flow.perSecond + (flow.hotPerSecond * traffic.hotSecondsPerMinute) / 60) * draw.unitsEach;
  }
  return 0;
}
