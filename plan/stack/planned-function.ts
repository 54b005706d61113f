import { isMap } from "../../config/fields";
import { NotModelled } from "../../rehearsal/aws/service";
import type { PlannedResource } from "../planned-resource";
import { planned } from "./resources";

/** A Lambda function, and what EventBridge sends it. */
export interface PlannedFunction {
  name: string;
  environment: Record<string, string>;
  timeoutSeconds: number;
  deadLetterQueue?: string;
  /** Left out if nothing runs it on a schedule. */
  everyMinutes?: number;
  receives(event: object): boolean;
}

interface FunctionOutputs {
  name: string;
  arn: string;
  timeout: number;
  environment?: { variables?: Record<string, string> };
}

interface InvokeConfig {
  functionName: string;
  destinationConfig?: { onFailure?: { destination: string } };
}

interface Rule {
  name: string;
  state?: string;
  scheduleExpression?: string;
  eventPattern?: string;
}

function matches(pattern: unknown, value: unknown): boolean {
  if (isMap(pattern))
    return isMap(value) && Object.entries(pattern).every(([key, inner]) => matches(inner, value[key]));
  return (pattern as unknown[]).some((allowed) =>
    [value].flat().some((one) => {
      if (!isMap(allowed)) return allowed === one;
      if (typeof allowed.prefix === "string") return typeof one === "string" && one.startsWith(allowed.prefix);
      throw new NotModelled(`the event pattern ${JSON.stringify(allowed)}`);
    }),
  );
}

function rateMinutes(expression: string): number {
  const [, count, unit] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  if (!count) throw new NotModelled(`the schedule "${expression}"`);
  return Number(count) * { minute: 1, hour: 60, day: 1440 }[unit as "minute" | "hour" | "day"];
}

export function plannedFunction(resources: readonly PlannedResource[], name: string): PlannedFunction | undefined {
  const lambda = planned<FunctionOutputs>(resources, "aws:lambda/function:Function").find((one) => one.name === name);
  if (!lambda) return undefined;
  const targets = planned<{ rule: string; arn: string }>(resources, "aws:cloudwatch/eventTarget:EventTarget");
  const rules = planned<Rule>(resources, "aws:cloudwatch/eventRule:EventRule").filter(
    (rule) => rule.state !== "DISABLED" && targets.some((one) => one.rule === rule.name && one.arn === lambda.arn),
  );
  const configs = planned<InvokeConfig>(resources, "aws:lambda/functionEventInvokeConfig:FunctionEventInvokeConfig");
  const onFailure = configs.find(({ functionName }) => functionName === name)?.destinationConfig?.onFailure;
  const patterns = rules.flatMap(({ eventPattern }) => (eventPattern ? [JSON.parse(eventPattern)] : []));
  const schedule = rules.find(({ scheduleExpression }) => scheduleExpression)?.scheduleExpression;
  return {
    name,
    environment: lambda.environment?.variables ?? {},
    timeoutSeconds: lambda.timeout,
    deadLetterQueue: onFailure?.destination.split(":").at(-1),
    everyMinutes: schedule ? rateMinutes(schedule) : undefined,
    receives: (event) => patterns.some((pattern) => matches(pattern, event)),
  };
}
