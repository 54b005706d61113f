import {
  choice,
  feature,
  field,
  flag,
  inputText,
  isMap,
  list,
  named,
  plainNames,
  section,
  shorthandFor,
  whole,
} from "./fields";
import { problemIf, withRules } from "./problems";

const subscriberSettings = section(
  {
    functionArn: inputText("a Lambda function's ARN", /^arn:[\w-]+:lambda:[\w-]+:\d{12}:function:.+/),
    roleName: inputText("the name of the function's role", /^[\w+=,.@-]{1,64}$/).optional(),
    startAt: choice(["oldest", "latest"], { TRIM_HORIZON: "oldest" }).default("oldest"),
    batchSize: whole(1, 10_000).default(100),
    batchWindowSeconds: whole(0, 300).default(0),
    reportsItemFailures: flag().default(false),
    maxRetries: whole(0, 10_000).optional(),
    maxRecordAgeSeconds: whole(60, 86_400).optional(),
    onFailure: inputText(
      "the ARN of a standard SQS queue, a standard SNS topic or an S3 bucket",
      /^arn:[\w-]+:((sqs|sns):[\w-]+:\d{12}:[\w-]+|s3:::[a-z0-9.-]+)$/,
    ).optional(),
    filters: list(field<Record<string, unknown>>("an event pattern, as a map", isMap), 0, 5).default([]),
  },
  shorthandFor("functionArn"),
);

const subscriber = withRules(subscriberSettings, ({ maxRetries, maxRecordAgeSeconds, onFailure }) =>
  problemIf(
    (maxRetries ?? maxRecordAgeSeconds) !== undefined && onFailure === undefined,
    ["onFailure"],
    "is missing, and Lambda would drop the records that pass a limit without a trace. Give a queue, topic or bucket.",
  ),
);

/** AWS throttles a shard that has more than two readers. */
const subscriberNames = { ...plainNames(1, 64), max: 2 };

export const stream = feature(
  {
    view: choice(["keys-only", "new-image", "old-image", "new-and-old-images"]).default("new-and-old-images"),
    subscribers: named("subscriber", subscriberNames, subscriber).default({}),
  },
  shorthandFor("view"),
);

export const kinesis = section(
  {
    streamArn: inputText("a Kinesis data stream's ARN", /^arn:[\w-]+:kinesis:[\w-]+:\d{12}:stream\/.+/),
    timePrecision: choice(["millisecond", "microsecond"]).default("millisecond"),
  },
  shorthandFor("streamArn"),
);
