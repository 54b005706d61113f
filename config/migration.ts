import { JOBS } from "../model/migration/runs";
import { DEFAULT_RATES } from "../model/migration/tables";
import { amount, choice, flag, section, text, whole } from "./fields";
import { problemIf, withRules } from "./problems";

const MAX_UNITS_PER_SECOND = 10_000_000;

export const paceFields = {
  writeUnitsPerSecond: whole(1, MAX_UNITS_PER_SECOND).default(DEFAULT_RATES.writeUnitsPerSecond),
  readUnitsPerSecond: whole(1, MAX_UNITS_PER_SECOND).default(DEFAULT_RATES.readUnitsPerSecond),
};

export const requestFields = {
  export: text("the export's folder, such as s3://bucket/prefix/AWSDynamoDB/<export id>").optional(),
  segments: whole(1, 1000).default(8),
  repair: flag().default(false),
  thresholdPercent: amount(0, 100).default(100),
  /** Begins again, where the same request would go on from its checkpoints. */
  restart: flag().default(false),
};

/** The input of an execution of the state machine. */
export const executionInput = withRules(section({ job: choice(JOBS), ...requestFields }), (input, intact) => [
  ...problemIf(
    intact("export") && input.export && !/^s3:\/\//i.test(input.export),
    ["export"],
    "is not on S3. Give s3://bucket/prefix/AWSDynamoDB/<export id>.",
  ),
  ...problemIf(input.job === "sweep" && input.export, ["export"], "is of no use to a sweep. Leave it out."),
  ...problemIf(
    input.job !== "validate" && input.repair === true,
    ["repair"],
    "applies to validate only. Leave it out.",
  ),
]);
