import { PARTITION_UNITS, TABLE_QUOTA_UNITS } from "../../dynamodb/throughput";
import type { Expectations, Step } from "../drill";
import { type BuiltIn, Inapplicable, ONSET, type Room, type Script, type Stage } from "./stage";

/** Throttling that money cannot or may not cure: one page, which names the limit. */
function limit(stage: Stage, room: Room, [before, after]: Partial<Step>[], expect: Expectations): Script {
  const throttling = stage.watch({ alarm: "throttling", side: room.side, index: room.index });
  return {
    minutes: 30 + throttling.extraMinutes,
    steps: [
      { minute: 0, ...stage.calm, ...before },
      { minute: ONSET, ...after },
    ],
    expect: { fires: [throttling.fires("first-throttle", 3)], pages: throttling.pages, ...expect },
  };
}

/** Traffic that asks `units` a second of a table's own reads or writes, or of an index's reads. */
function load({ side, index }: Room, units: number): Partial<Step> {
  if (side === "write") return { writes: units };
  return index === undefined ? { reads: units } : { indexes: { [index]: { reads: units } } };
}

export const hotKey: BuiltIn = {
  name: "hot-key",
  about: "one item gets three times the traffic that a partition can take",
  on(stage) {
    for (const side of ["write", "read"] as const) {
      const room = { ...stage.room(side), index: undefined };
      const ceiling = PARTITION_UNITS[side];
      // A small provisioned table meets the ceiling only in bursts, which its saved credit pays for.
      const hotSecondsPerMinute = Math.min(60, Math.floor((60 * 0.7 * room.max) / ceiling));
      if (hotSecondsPerMinute < (stage.isProvisioned ? 1 : 60)) continue;
      const hot = side === "write" ? "hotWrites" : "hotReads";
      const rest = load(room, Math.min(stage.calm[`${side}s`], room.max / 20));
      const steps = [{ ...rest, [hot]: ceiling, hotSecondsPerMinute }, { [hot]: 3 * ceiling }];
      return limit(stage, room, steps, { raises: 0, says: ["hot key"] });
    }
    throw new Inapplicable("its maximums throttle before one partition can");
  },
};

export const maximumReached: BuiltIn = {
  name: "maximum-reached",
  about: "reads jump to three times the configured maximum",
  on(stage) {
    if (!stage.isProvisioned) throw new Inapplicable("it is on-demand");
    const room = stage.room("read");
    return limit(stage, room, [{}, load(room, 3 * room.max)], stage.expectsRepair ? { says: ["maximum"] } : {});
  },
};

export const onDemandMaximum: BuiltIn = {
  name: "on-demand-maximum",
  about: "traffic jumps to twice the on-demand maximum",
  on(stage) {
    const writes = stage.rooms("write").filter(({ index, max }) => !index && max === stage.room("write").max);
    const room = [...stage.rooms("read"), ...writes].find(({ onDemandMax, max }) => onDemandMax === max);
    if (!room)
      throw new Inapplicable(stage.isProvisioned ? "it is provisioned" : "no maxThroughput of its own limits it");
    const steps = [load(room, 0.6 * room.max), load(room, 2 * room.max)];
    return limit(stage, room, steps, { raises: 0, says: ["on-demand maximum"] });
  },
};

export const accountLimit: BuiltIn = {
  name: "account-limit",
  about: "on-demand reads pass the account's quota for one table",
  on(stage) {
    const room = stage.room("read");
    if (stage.isProvisioned) throw new Inapplicable("it is provisioned");
    if ((room.onDemandMax ?? Infinity) <= TABLE_QUOTA_UNITS) throw new Inapplicable("its own maximum is lower");
    const steps = [load(room, 0.6 * room.max), load(room, 1.5 * room.max)];
    return limit(stage, room, steps, { raises: 0, says: ["account limit"] });
  },
};
