import { applicationPartition } from "../../model/control";
import { decodeSegments } from "../../model/remediation-records";
import type { PlannedAlarm } from "../../plan/stack/planned-alarms";
import type { PlannedTable } from "../../plan/stack/planned-table";
import { AutoScalingService } from "../aws/auto-scaling";
import { CloudWatchService } from "../aws/cloudwatch";
import { DynamoService } from "../aws/dynamodb";
import { SnsService } from "../aws/sns";
import { AlarmEvaluator } from "../cloudwatch/alarm-evaluator";
import { MetricStore } from "../cloudwatch/metric-store";
import type { Assumptions, Load } from "../dynamodb/load";
import { ScaledTable } from "../dynamodb/scaled-table";
import { TableMetrics } from "../dynamodb/table-metrics";
import type { TimelineEntry } from "../recording";

/** All that remediation can reach. None of it knows the drill. */
export interface Services {
  dynamodb: DynamoService;
  cloudwatch: CloudWatchService;
  scaling: AutoScalingService;
  sns(region: string): SnsService;
}

export interface AccountSetup {
  atMs: number;
  /** Where the load goes. */
  region: string;
  load: Load;
  assumptions: Assumptions;
  alarms: PlannedAlarm[];
}

/** A simulated account that holds one table and its Keeper. */
export class SimulatedAccount {
  nowMs: number;
  readonly store = new MetricStore();
  readonly timeline: TimelineEntry[] = [];
  readonly table: ScaledTable;
  readonly evaluator: AlarmEvaluator;
  readonly services: Services;

  constructor(
    readonly planned: PlannedTable,
    readonly setup: AccountSetup,
  ) {
    const { tableName, region } = planned.context;
    const now = (): number => this.nowMs;
    this.nowMs = setup.atMs;
    const metrics = new TableMetrics(this.store, setup.region, tableName);
    this.table = new ScaledTable(planned, setup, metrics, setup.assumptions);
    this.evaluator = new AlarmEvaluator(setup.alarms, planned.programAlarms, this.store);
    this.services = {
      dynamodb: new DynamoService((name) => (name === tableName ? this.table.description : undefined)),
      cloudwatch: new CloudWatchService(region, this.store, () => this.evaluator.describe(region)),
      scaling: new AutoScalingService(() => this.table.targets, now),
      sns: (topicRegion) =>
        new SnsService(topicRegion, ({ TopicArn, Message, pager }) =>
          this.deliver(TopicArn, pager.NewStateReason, Message, pager.NewStateValue === "OK"),
        ),
    };
    this.services.dynamodb.PutItem({ Item: planned.configRecord });
  }

  /** The segment count that clients read with now. */
  get segments(): number | undefined {
    const { tableName, spec } = this.planned.context;
    const { Items = [] } = this.services.dynamodb.Query({
      KeyConditionExpression: "pk = :pk",
      ExpressionAttributeValues: { ":pk": { S: applicationPartition(tableName) } },
    });
    return decodeSegments(Items) ?? spec.collection?.segments;
  }

  /** Notes what reaches people. Every message of a route reaches the Keeper's own topic, so only that one counts. */
  deliver(topicArn: string | undefined, text: string, body: string, isRecovery = false): void {
    // A Keeper's topics have the same names in every region.
    const nameOf = (arn = ""): string | undefined => arn.split(":").at(-1);
    const { topics } = this.planned.settings;
    const route = (["page", "ticket"] as const).find((one) => nameOf(topics[one][0]) === nameOf(topicArn));
    if (route) this.timeline.push({ type: isRecovery ? "recovery" : route, atMs: this.nowMs, text, body });
  }

  /** Publishes a value now, in the home region. */
  publish(namespace: string, metricName: string, dimensions: Record<string, string>, value: number): void {
    this.store.add(this.planned.context.region, { namespace, metricName, dimensions }, this.nowMs, value);
  }
}
