import { createHash } from "node:crypto";
import { DELIVERY_ALARM, type DeliveryReceipt, type Destination } from "../../model/destinations";
import { HOUR_MS } from "../../model/time";
import { alertOf, type Notification, type OutgoingMessage } from "./alert";
import type { SendFailure } from "./send";
import { keysFor, SERVICE_RULES, type ServiceRequest } from "./services";

/**
 * A message in the notifier's FIFO queue, which gives out one of a group at a time, and again until it is done.
 *
 * | Job | Its group | Is done when |
 * |---|---|---|
 * | A notification, without `to` | The topic | It has queued one job for each request that a destination needs |
 * | A request, with `to` | The destination | The service has taken or refused it, or four hours have passed |
 *
 * So each destination gets its messages in order and at its own pace, and one that is down holds up no other. A job
 * names its destination, and never holds a key.
 */
export interface Job {
  id: string;
  topic: string;
  alert: OutgoingMessage;
  to?: { destination: string; key: string };
}

/** All that the notifier does outside itself. */
export interface NotifierPorts {
  enqueue(job: Job, group: string): Promise<void>;
  /** By id. */
  destinationsOf(topic: string): Promise<Map<string, Destination>>;
  send(request: ServiceRequest): Promise<SendFailure | undefined>;
  sleep(ms: number): Promise<void>;
  now(): number;
}

export type JobResult =
  | { status: "done" }
  | { status: "retry"; reason: string; afterSeconds: number }
  | { status: "dropped"; reason: string };

/** By then a reminder takes the page's place. */
const GIVE_UP_AFTER_MS = 4 * HOUR_MS;
const LONGEST_BACKOFF_SECONDS = 60;
const LONGEST_WAIT_SECONDS = 900;

/** Within SQS's 128 characters for a group or a deduplication id. */
const hash = (...parts: string[]): string => createHash("sha256").update(JSON.stringify(parts)).digest("hex");

/** Queues a notification at once, since SNS and Lambda would try it for only a few minutes. */
export function accept(ports: NotifierPorts, notification: Notification): Promise<void> {
  const topic = notification.TopicArn.split(":")[5] ?? "";
  return ports.enqueue({ id: notification.MessageId, topic, alert: alertOf(notification) }, hash(topic));
}

async function attempt(ports: NotifierPorts, job: Job): Promise<SendFailure | undefined> {
  const { topic, alert, to } = job;
  const destinations = await ports.destinationsOf(topic);
  if (!to) {
    // A topic is subscribed only while it has some, so their parameters were deleted by hand.
    if (destinations.size === 0) return { reason: "no destination in SSM", mayPass: true };
    for (const [destination, { service }] of destinations) {
      for (const key of keysFor(alert, service)) {
        const id = hash(job.id, destination, key);
        await ports.enqueue({ id, topic, alert, to: { destination, key } }, hash(topic, destination));
      }
    }
    return undefined;
  }
  const destination = destinations.get(to.destination);
  // A deploy has removed it since.
  if (!destination) return undefined;
  const { request, intervalMs } = SERVICE_RULES[destination.service];
  const failure = await ports.send(request(alert, to.key, destination));
  await ports.sleep(intervalMs);
  return failure;
}

/** Whether a message that was given up is to raise the alarm. Its own recovery must not, or it would flap for ever. */
export function raisesAlarm({ isRecovery, source }: OutgoingMessage): boolean {
  return !(isRecovery && source.endsWith(`/${DELIVERY_ALARM}`));
}

export function receiptOf({ topic, to, alert }: Job, result: JobResult): DeliveryReceipt {
  return { topic, destination: to?.destination, title: alert.title, ...result };
}

/** `tries` counts this one. */
export async function runJob(ports: NotifierPorts, job: Job, tries: number): Promise<JobResult> {
  const failure = await attempt(ports, job).catch(({ name }: Error): SendFailure => ({ reason: name, mayPass: true }));
  if (!failure) return { status: "done" };
  const { reason, mayPass, retryAfterSeconds = 0 } = failure;
  const isTooOld = ports.now() - Date.parse(job.alert.publishedAt) > GIVE_UP_AFTER_MS;
  if (!mayPass || isTooOld) return { status: "dropped", reason };
  const backoff = Math.min(2 ** tries, LONGEST_BACKOFF_SECONDS);
  return {
    status: "retry",
    reason,
    afterSeconds: Math.ceil(Math.min(Math.max(backoff, retryAfterSeconds), LONGEST_WAIT_SECONDS)),
  };
}
