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
  return { version: "0", id: "simulated", account: MADE_UP_ACCOUNT, time: new Date(atMs).toISOString(), region };
}

export function scheduledEvent(atMs: number, region: string): BusEvent {
  const event = { source: "aws.events", "detail-type": "Scheduled Event", resources: [], detail: {} };
  return Object.assign(event, envelope(atMs, region));
}

export function stateChangeEvent({ atMs, alarm, state, previous, actions }: StateChange): BusEvent {
  const timestamp = new Date(atMs).toISOString().replace("Z", "+0000");
  return {
    ...envelope(atMs, alarm.region),
    source: "aws.cloudwatch",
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
