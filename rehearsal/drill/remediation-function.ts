import type { BusEvent } from "../aws/events";
import { MINUTE_MS } from "../cloudwatch/metric-store";
import type { Health } from "./drill";
import type { Responder } from "./responders";
import type { World } from "./world";

/** Lambda tries an event three times, over about three minutes, before it gives it to the dead-letter queue. */
const DEAD_AFTER_MS = 3 * MINUTE_MS;

/** The remediation function as Lambda runs it, with Lambda's and its queue's metrics. */
export class RemediationFunction {
  /** Failures that the drill did not ask for. */
  readonly failures = new Set<string>();
  private readonly respond: ReturnType<Responder>;
  private readonly failedAtMs: number[] = [];

  constructor(
    private readonly world: World,
    responder: Responder,
  ) {
    this.respond = responder(world);
  }

  async invoke(event: BusEvent, health: Health): Promise<void> {
    if (health === "silent") return;
    const { world } = this;
    const dimensions = { FunctionName: world.planned.remediation.name };
    const before = world.timeline.length;
    const response =
      health === "healthy"
        ? await this.respond(event).catch((error: Error) => void this.failures.add(error.message))
        : undefined;
    world.publish("AWS/Lambda", "Invocations", dimensions, 1);
    world.publish("AWS/Lambda", "Errors", dimensions, response ? 0 : 1);
    if (!response) this.failedAtMs.push(world.nowMs);
    for (const failure of response?.failures ?? []) this.failures.add(failure);
    const actions = (response?.history ?? []).filter(({ action }) => action !== "notified");
    // They were taken before the messages that tell of them.
    world.timeline.splice(
      before,
      0,
      ...actions.map(({ text }) => ({ type: "action" as const, atMs: world.nowMs, text })),
    );
  }

  publishQueueDepth(): void {
    const { world } = this;
    const QueueName = world.planned.remediation.deadLetterQueue;
    const depth = this.failedAtMs.findLastIndex((atMs) => atMs + DEAD_AFTER_MS <= world.nowMs) + 1;
    if (QueueName) world.publish("AWS/SQS", "ApproximateNumberOfMessagesVisible", { QueueName }, depth);
  }
}
