import { awsError } from "./service";

/** Calls a second, in one account and region. AWS lists none for auto scaling. */
const RATE_QUOTAS: Record<string, number> = {
  DescribeAlarms: 9,
  GetMetricData: 500,
  ListAlarmMuteRules: 50,
  GetAlarmMuteRule: 20,
  ListSubscriptionsByTopic: 30,
  Publish: 300,
};

/** How one operation has been used. */
export interface CallCount {
  calls: number;
  mostInOneSecond: number;
  /** The metrics that GetMetricData was asked for, which is what it is billed by. */
  metrics: number;
}

/** Counts calls, and refuses those that pass AWS's rate quotas. */
export class CallMeter {
  readonly counts: Record<string, CallCount> = {};
  private second = 0;
  private readonly thisSecond = new Map<string, number>();

  constructor(private readonly now: () => number) {}

  /** The service, with each of its operations metered. `before` may throw to refuse a call. */
  metered<Service extends object>(service: Service, region: string, before?: () => void): Service {
    return new Proxy(service, {
      get: (target, name) => {
        const member = Reflect.get(target, name);
        if (typeof member !== "function") return member;
        return (input: { MetricDataQueries?: { MetricStat?: object }[] }) => {
          this.count(String(name), region, input.MetricDataQueries?.filter(({ MetricStat }) => MetricStat).length);
          before?.();
          return member.call(target, input);
        };
      },
    });
  }

  private count(operation: string, region: string, metrics = 0): void {
    const second = Math.floor(this.now() / 1000);
    if (second !== this.second) this.thisSecond.clear();
    this.second = second;
    const calls = (this.thisSecond.get(operation + region) ?? 0) + 1;
    this.thisSecond.set(operation + region, calls);
    this.counts[operation] ??= { calls: 0, mostInOneSecond: 0, metrics: 0 };
    const count = this.counts[operation];
    count.calls++;
    count.metrics += metrics;
    count.mostInOneSecond = Math.max(count.mostInOneSecond, calls);
    const quota = RATE_QUOTAS[operation] ?? Infinity;
    // A run takes no simulated time, so the SDK's retries are taken to reach one more second's quota.
    if (calls > 2 * quota) throw awsError("Throttling", `Rate exceeded: ${operation} allows ${quota} calls a second`);
  }
}
