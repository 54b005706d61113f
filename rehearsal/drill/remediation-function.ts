import type { BusEvent } from "../aws/events";
import { type MetricWriter, MINUTE_MS } from "../cloudwatch/metric-store";
import type { Responder } from "./responders";
import type { SimulatedAccount } from "./simulated-account";

/** Lambda tries an event three times, over about three minutes, before it gives it to the dead-letter queue. */
const DEAD_AFTER_MS = 3 * MINUTE_MS;

/** The remediation function as Lambda runs it, with Lambda's and its queue's metrics. */
export class RemediationFunction {
  /** Failures that the drill did not ask for. */
  readonly failures = new Set<string>();
  private readonly respond: ReturnType<Responder>;
  private readonly failedAtMs: number[] = [];
  private readonly invocations: MetricWriter;
  private readonly errors: MetricWriter;
  private readonly queueDepth: MetricWriter | undefined;

  constructor(
    private readonly account: SimulatedAccount,
    responder: Responder,
  ) {
    this.respond = responder(account);
    const { name: FunctionName = "", deadLetterQueue: QueueName } = account.planned.remediation ?? {};
    this.invocations = account.writer("AWS/Lambda", "Invocations", { FunctionName });
    this.errors = account.writer("AWS/Lambda", "Errors", { FunctionName });
    if (QueueName) this.queueDepth = account.writer("AWS/SQS", "ApproximateNumberOfMessagesVisible", { QueueName });
  }

  async invoke(event: BusEvent): Promise<void> {
    const { account } = this;
    const health = account.tables[0].conditions.remediation;
    const { remediation } = account.planned;
    if (!remediation || health === "silent") return;
    const fail = (message: string): undefined => void (account.isDynamoDown || this.failures.add(message));
    const before = account.timeline.length;
    const response =
      health === "healthy" ? await this.respond(event).catch((error: Error) => fail(error.message)) : undefined;
    this.invocations(account.nowMs, 1);
    this.errors(account.nowMs, response ? 0 : 1);
    if (!response) this.failedAtMs.push(account.nowMs);
    for (const failure of response?.failures ?? []) fail(failure);
    const actions = (response?.history ?? []).filter(({ action }) => action !== "notified");
    if (actions.length === 0) return;
    // They were taken before the messages that tell of them.
    account.timeline.splice(
      before,
      0,
      ...actions.map(({ text }) => ({ type: "action" as const, atMs: account.nowMs, text })),
    );
  }

  publishQueueDepth(): void {
    const { account } = this;
    const depth = this.failedAtMs.findLastIndex((atMs) => atMs + DEAD_AFTER_MS <= account.nowMs) + 1;
    this.queueDepth?.(account.nowMs, depth);
  }
}
