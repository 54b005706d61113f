import type * as z from "zod";
import { paceFields, requestFields } from "../../config/migration";
import type { Job, RunRequest } from "../../model/migration/runs";
import type { Pace } from "../../model/migration/tables";

/** Every flag of every subcommand, as commander gives them. */
export interface Flags {
  module: string;
  tables?: string;
  writeRate?: string;
  readRate?: string;
  export?: string;
  segments?: string;
  threshold?: string;
  maxAge?: string;
  restart?: boolean;
  repair?: boolean;
  dryRun?: boolean;
  force?: boolean;
  sweep?: boolean;
  json?: boolean;
}

export function readFlag<T>(name: string, schema: z.ZodType<T>, value: string | undefined): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new Error(`${name} ${result.error.issues[0]?.message}`);
  return result.data;
}

export function withoutPercentSign(value: string | undefined): string | undefined {
  return value?.replace(/%\s*$/, "");
}

export function paceOf(flags: Flags): Pace {
  return {
    writeUnitsPerSecond: readFlag("--write-rate", paceFields.writeUnitsPerSecond, flags.writeRate),
    readUnitsPerSecond: readFlag("--read-rate", paceFields.readUnitsPerSecond, flags.readRate),
  };
}

export function requestOf(job: Job, flags: Flags): RunRequest & { restart: boolean } {
  return {
    job,
    export: readFlag("--export", requestFields.export, flags.export),
    segments: readFlag("--segments", requestFields.segments, flags.segments),
    thresholdPercent: readFlag("--threshold", requestFields.thresholdPercent, withoutPercentSign(flags.threshold)),
    repair: flags.repair ?? false,
    restart: flags.restart ?? false,
  };
}
