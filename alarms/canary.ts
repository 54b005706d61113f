import type { TableContext } from "../model/context";
import { metric } from "../model/metrics/catalogue";
import { keeperId } from "../model/names";
import type { DeployedKeeper } from "./keeper";
import { alarmRow } from "./row";
import { heartbeat, signal } from "./signal";

/** A gap is no failure. Silence has its own alarm, and one fault should page once. */
const unlessFailed = (id: string): string => `FILL(${id}, 1)`;

export const probe = alarmRow({
  kind: "probe",
  title: "Collection probe",
  watches: "With `collection`: the canary's read-only, segmented read of the table. A throttled read does not count.",
  defaults: { route: "page", minutes: 3 },
  nextStep: "Read the canary's log for the error, and check whether your own callers get it too.",
  steps: [
    "Access denied points to a change in the table's resource policy or KMS key, which may have locked out your application too.",
    "A validation error means that the table's keys or `collection.canaryKey` do not match the config.",
  ],
  condition: ({ tableName, spec }: TableContext) =>
    spec.collection && {
      ...signal(metric("CanaryProbeSuccess", { TableName: tableName }, "Minimum"), unlessFailed),
      unit: "1 is success",
      alarmsWhen: "<",
      threshold: 1,
      meaning: "The canary cannot read this table's collection.",
    },
});

const canaryFailing = alarmRow({
  kind: "canaryFailing",
  title: "Canary failing",
  watches: "The canary's reads of its own profiles, one small and one over 1 MB, with every item there once.",
  defaults: { route: "page", minutes: 3 },
  nextStep: "Read the canary's log for what was wrong, and check the AWS Health Dashboard.",
  steps: [
    "If tables' alarms are on too, DynamoDB has a fault in this region.",
    "If it is alone, look for a change to the canary's role or table. `pulumi up --refresh` undoes one made by hand.",
  ],
  condition: ({ identity }: DeployedKeeper) => ({
    ...signal(metric("CanarySuccess", { Keeper: keeperId(identity) }, "Minimum"), unlessFailed),
    unit: "1 is success",
    alarmsWhen: "<",
    threshold: 1,
    meaning: "The canary's segmented reads are failing or returning the wrong items.",
  }),
});

const canarySilent = alarmRow({
  kind: "canarySilent",
  title: "Canary silent",
  watches: "The canary's result, which it sends each minute whether it passes or fails.",
  defaults: { route: "page", minutes: 3 },
  nextStep: "Read the canary's log for timeouts, and check that its one-minute rule is enabled.",
  steps: [
    "Runs that time out may mean that DynamoDB is not answering. Check the tables' dashboards.",
    "If the log is empty, check that Lambda is not throttling it. `pulumi up --refresh` undoes a change made by hand.",
  ],
  condition: ({ identity, deployedAt }: DeployedKeeper) => ({
    ...heartbeat(metric("CanarySuccess", { Keeper: keeperId(identity) }, "SampleCount"), deployedAt),
    unit: "runs a minute",
    alarmsWhen: "<",
    threshold: 1,
    silenceBreaches: true,
    meaning: "The canary has stopped reporting, so nothing checks that collections can be read.",
  }),
});

export const CANARY_ROWS = [canaryFailing, canarySilent];
