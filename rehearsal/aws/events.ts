import { MADE_UP_ACCOUNT } from "../../plan/program/made-up";
import type { StateChange } from "../cloudwatch/alarm-evaluator";

/** An event as EventBridge delivers it. */
export interface BusEvent {
  source: string;
  "detail-type": string;
  resources: string[];
  detail: { alarmName?: string; [more: string]: unknown };
}

function envelope(atMs: number, region: string): object {
  // As JSON, a date is the ISO text that EventBridge sends. Few events are ever written out.
  return { version: "0", id: "simulated", account: MADE_UP_ACCOUNT, time: new Date(atMs), region };
}

export function scheduledEvent(atMs: number, region: string): BusEvent {
  return {
    source: "aws.events",
    "detail-type": "Scheduled Event",
    resources: [],
    detail: {},
    ...envelope(atMs, region),
  };
}

export function stateChangeEvent({ atMs, alarm, state, previous, actions }: StateChange): BusEvent {
  const timestamp = new Date(atMs).toISOString().replace("Z", "+0000");
  return {
    source: "aws.cloudwatch",
    ...envelope(atMs, alarm.region),
    "detail-type": "CloudWatch Alarm State Change",
    resources: [alarm.arn],
    detail: {
      alarmName: alarm.name,
      state: { value: state, reason: "Simulated", timestamp },
      previousState: { value: previous, reason: "Simulated", timestamp },
      configuration: { description: alarm.description },
      ...(actions === "muted" && { muteDetail: {} }),
    },
  };
}
