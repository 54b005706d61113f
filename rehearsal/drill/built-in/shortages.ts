import type { Side } from "../../../model/spec";
import { capacityWords } from "../../dynamodb/scaled-table";
import type { Expectations, Step } from "../drill";
import { type BuiltIn, Inapplicable, ONSET, type Room, type Script, type Stage } from "./stage";

const SURGE_MINUTES = 30;
const CURE_MINUTES = 10;
/** After the lease: for the floor to drop, and for auto scaling to follow. */
const AFTERMATH_MINUTES = 30;

const RATE = { read: "reads", write: "writes" } as const;

/** Ten times the load that the floor carries at its target, or as near as the maximum allows. */
function peakOf(room: Room): number {
  const peak = Math.min(10 * room.min * room.target, 0.95 * room.max);
  if (peak > (1.5 * room.min) / room.target) return peak;
  throw new Inapplicable(
    `${capacityWords(room)} has too little room between ${room.min} and ${room.max} to need a raise`,
  );
}

/** Burst credit would carry a smaller surge until auto scaling arrives. AWS does not promise it, so there is none. */
const outrunsBurst = (room: Room): boolean => peakOf(room) >= 6 * room.min;

function shortage(stage: Stage, room: Room, steps: Step[], repair: Expectations): Script {
  const throttling = stage.watch({ alarm: "throttling", side: room.side, index: room.index });
  const curedBy = ONSET + CURE_MINUTES + throttling.extraMinutes;
  const cure = { ...repair, throttlingEndsBy: curedBy, floorsRestored: true };
  return {
    minutes: ONSET + SURGE_MINUTES + stage.table.settings.leaseMinutes + AFTERMATH_MINUTES + throttling.extraMinutes,
    assume: outrunsBurst(room) ? undefined : { burstSeconds: 0 },
    steps,
    expect: {
      fires: [throttling.fires("first-throttle", 3)],
      pages: throttling.pages,
      recoveries: throttling.pages,
      ...(stage.expectsRepair ? cure : { raises: 0 }),
    },
  };
}

function spike(stage: Stage, side: Side): Script {
  const room = stage.room(side);
  const peak = stage.isProvisioned ? peakOf(room) : room.min * room.target;
  const steps = [
    { minute: 0, ...stage.calm, [RATE[side]]: peak / 10 },
    { minute: ONSET, [RATE[side]]: peak },
    { minute: ONSET + SURGE_MINUTES, [RATE[side]]: peak / 10 },
  ];
  if (!stage.isProvisioned) return { minutes: 60, steps, expect: { failedRequests: 0, pages: 0, raises: 0 } };
  const { extraMinutes } = stage.watch({ alarm: "throttling", side, index: room.index });
  const beatsBaselines = outrunsBurst(room) && extraMinutes === 0;
  const repair =
    side === "read"
      ? { raised: [{ side }], raises: { max: 2 } }
      : { raises: { min: 1, max: 2 * stage.rooms(side).length } };
  return shortage(stage, room, steps, { ...repair, beatsBaselines });
}

export const tenfoldSpike: BuiltIn = {
  name: "tenfold-spike",
  about: "reads jump tenfold for half an hour",
  on: (stage) => spike(stage, "read"),
};

export const tenfoldWriteSpike: BuiltIn = {
  name: "tenfold-write-spike",
  about: "writes jump tenfold, on the table and so on every index",
  on: (stage) => spike(stage, "write"),
};

export const indexBackPressure: BuiltIn = {
  name: "index-back-pressure",
  about: "each write starts to cost an index far more, which throttles the table",
  on(stage) {
    const room = stage.rooms("write").find(({ index, onDemandMax }) => index && (stage.isProvisioned || onDemandMax));
    if (!room?.index) throw new Inapplicable("it has no global index with a capacity or a write maximum");
    const { index } = room;
    const { calm } = stage;
    const costing = (minute: number, units: number): Step => ({
      minute,
      indexes: { [index]: { writeUnits: units / calm.writes } },
    });
    const peak = stage.isProvisioned ? peakOf(room) : 2 * room.max;
    const steps = [
      { ...costing(0, peak / 10), ...calm },
      costing(ONSET, peak),
      costing(ONSET + SURGE_MINUTES, peak / 10),
    ];
    const repair = { raised: [{ side: room.side, index }], raises: { max: 2 }, says: [index] };
    if (stage.isProvisioned) return shortage(stage, room, steps, repair);
    const throttling = stage.watch({ alarm: "throttling", side: "write", index });
    const expect = { fires: [throttling.fires(ONSET, 3)], pages: throttling.pages, raises: 0, says: [index] };
    return { minutes: 60 + throttling.extraMinutes, steps, expect };
  },
};
