import type { Consistency, KeySpec, Projection, Units } from "../../model/spec";

/** Capacities of a live table or index. A side that AWS reports nothing for is 0, and a removed maximum is -1. */
export interface LiveHolder {
  provisioned: Units;
  maxThroughput: Units;
  warmThroughput: Units;
}

export interface LiveIndex extends LiveHolder {
  partitionKey: KeySpec[];
  sortKey: KeySpec[];
  projection: Projection;
}

/** A table as AWS has it now. A program cannot see old state, so the guards compare the config with this. */
export interface LiveTable extends LiveHolder {
  name: string;
  arn: string;
  region: string;
  partitionKey: KeySpec;
  sortKey?: KeySpec;
  isProvisioned: boolean;
  indexes: Map<string, LiveIndex>;
  localIndexes: Map<string, { sortKey: KeySpec; projection: Projection }>;
  ttl: { enabled: boolean; attribute?: string };
  /** In AWS's spelling, such as KEYS_ONLY. Left out if the stream is off. */
  streamView?: string;
  tableClass: string;
  /** Left out for the default, AWS-owned key. */
  kmsKeyArn?: string;
  pointInTimeRecovery: boolean;
  recoveryDays?: number;
  deletionProtection: boolean;
  replicas: { region: string; kmsKeyArn?: string; deletionProtection?: boolean }[];
  /** Left out if there are no replicas, or if neither the record nor AWS tells. */
  consistency?: Consistency;
  witness?: string;
  tags: Record<string, string>;
}
