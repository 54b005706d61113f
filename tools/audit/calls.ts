import { OPERATIONS_OF } from "../../alarms/calls";
import { type Calls, INDEX_READS, itemCounter, mostItemsOf } from "../../model/aws/requests";
import type { Subject } from "../../model/records/remediation";
import { consumedUnits, type History, valuesOf } from "./account";

/** For any minute: the successful calls that may have used a capacity. */
export function callsTo({ index, side }: Subject, history: History): (minute: number) => Calls {
  const operations = side === "read" && index !== undefined ? INDEX_READS : OPERATIONS_OF[side];
  const recorded = operations.flatMap((operation) => {
    const values = valuesOf(history, { name: "SuccessfulRequestLatency", stat: "SampleCount", operation });
    return values ? { values, itemsEach: mostItemsOf(operation) } : [];
  });
  return (minute) => {
    const total = { calls: 0, mostItems: 0 };
    for (const { values, itemsEach } of recorded) {
      total.calls += values[minute] || 0;
      total.mostItems += (values[minute] || 0) * itemsEach;
    }
    return total;
  };
}

/** The items that a capacity served in each minute. */
export function itemsServed({ index, side }: Subject, history: History): Float64Array {
  const units = consumedUnits(history, { index, side });
  const [callsIn, countItems] = [callsTo({ index, side }, history), itemCounter(side)];
  return new Float64Array(history.minutes).map((_, minute) => countItems(units?.[minute] || 0, callsIn(minute)));
}
