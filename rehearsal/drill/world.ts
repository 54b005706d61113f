import { applicationPartition, SEGMENTS_SORT_KEY } from "../../model/control";
import type { PlannedAlarm } from "../../plan/stack/planned-alarms";
import type { PlannedTable } from "../../plan/stack/planned-table";
import { AutoScalingService } from "../aws/auto-scaling";
import { CloudWatchService } from "../aws/cloudwatch";
import { DynamoService } from "../aws/dynamodb";
import { SnsService } from "../aws/sns";
import { AlarmBoard } from "../cloudwatch/alarm-board";
import { MetricStore } from "../cloudwatch/metric-store";
import { ScaledTable } from "../dynamodb/scaled-table";
import { TableMetrics } from "../dynamodb/table-metrics";
import type { Assumptions, Traffic } from "../dynamodb/traffic";
import type { Happening } from "../recording";

/** All that remediation can reach. None of it knows the drill. */
export interface Services {
  dynamodb: DynamoService;
  cloudwatch: CloudWatchService;
  scaling: AutoScalingService;
  sns: SnsService;
}

export interface WorldSetup {
  atMs: number;
  /** Where the traffic goes. */
  region: string;
  traffic: Traffic;
  assumptions: Assumptions;
  alarms: PlannedAlarm[];
}

/** A simulated account that holds one table and its Keeper. */
export class World {
  nowMs: number;
  readonly store = new MetricStore();
  readonly timeline: Happening[] = [];
  readonly table: ScaledTable;
  readonly board: AlarmBoard;
  readonly services: Services;

  constructor(
    readonly planned: PlannedTable,
    readonly setup: WorldSetup,
  ) {
    const { tableName, region } = planned.context;
    const now = (): number => this.nowMs;
    this.nowMs = setup.atMs;
    const metrics = new TableMetrics(this.store, setup.region, tableName);
    this.table = new ScaledTable(planned, setup, metrics, setup.assumptions);
    this.board = new AlarmBoard(setup.alarms, planned.programAlarms, this.store);
    this.services = {
      dynamodb: new DynamoService(tableName, this.table),
      cloudwatch: new CloudWatchService(region, this.store, this.board),
      scaling: new AutoScalingService(tableName, this.table.targets, now),
      sns: new SnsService(planned.settings.topics, (message) => this.timeline.push(message), now),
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
    const live = Items.find(({ sk }) => sk?.S === SEGMENTS_SORT_KEY)?.segments?.N;
    return live === undefined ? spec.collection?.segments : Number(live);
  }

  /** Publishes a value now, in the home region. */
  publish(namespace: string, metricName: string, dimensions: Record<string, string>, value: number): void {
    this.store.add(this.planned.context.region, { namespace, metricName, dimensions }, this.nowMs, value);
  }
}
