import { digest } from "../../model/names";

type Values = Record<string, unknown>;

export const MADE_UP_ACCOUNT = "123456789012";

/** By type, the service and the start of the resource part of an ARN, which the resource's name completes. */
const ARN_FORMS: Record<string, [service: string, start: string]> = {
  "aws:cloudwatch/compositeAlarm:CompositeAlarm": ["cloudwatch", "alarm:"],
  "aws:cloudwatch/eventRule:EventRule": ["events", "rule/"],
  "aws:cloudwatch/logGroup:LogGroup": ["logs", "log-group:"],
  "aws:cloudwatch/metricAlarm:MetricAlarm": ["cloudwatch", "alarm:"],
  "aws:dynamodb/table:Table": ["dynamodb", "table/"],
  "aws:iam/policy:Policy": ["iam", "policy/"],
  "aws:iam/role:Role": ["iam", "role/"],
  "aws:kinesis/stream:Stream": ["kinesis", "stream/"],
  "aws:kms/key:Key": ["kms", "key/"],
  "aws:lambda/function:Function": ["lambda", "function:"],
  "aws:sfn/stateMachine:StateMachine": ["states", "stateMachine:"],
};

/** The outputs that AWS would add to a resource's inputs, made up in the right form. */
export function madeUpOutputs(type: string, logicalName: string, inputs: Values, homeRegion: string): Values {
  const region = inputs.region ?? homeRegion;
  const name =
    inputs.name ?? inputs.alarmName ?? inputs.bucket ?? (inputs.bucketPrefix ? `${inputs.bucketPrefix}0` : logicalName);
  const [service, start] = ARN_FORMS[type] ?? [type.split(/[:/]/)[1], ""];
  const arn = (of: unknown, resource: string): string =>
    `arn:aws:${of}:${of === "iam" ? "" : region}:${MADE_UP_ACCOUNT}:${resource}`;
  const outputs = { id: name, name, region, arn: arn(service, `${start}${name}`), ...inputs };
  switch (type) {
    case "aws:dynamodb/table:Table":
      return { ...outputs, streamArn: inputs.streamEnabled ? `${outputs.arn}/stream/2026-01-01T00:00:00.000` : "" };
    case "aws:dynamodb/globalSecondaryIndex:GlobalSecondaryIndex":
      return { ...outputs, arn: arn(service, `table/${inputs.tableName}/index/${inputs.indexName}`) };
    case "aws:appautoscaling/target:Target":
      return { ...outputs, arn: arn("application-autoscaling", `scalable-target/${digest([logicalName])}`) };
    case "pulumi:pulumi:StackReference":
      return { ...outputs, outputs: {}, secretOutputNames: [] };
    case "aws:lambda/function:Function":
      return { ...outputs, lastModified: "2000-01-01T00:00:00.000+0000" };
    case "aws:s3/bucket:Bucket":
      return { ...outputs, bucket: name, arn: `arn:aws:s3:::${name}` };
    default:
      return outputs;
  }
}

/** The answer to a lookup in an account that holds nothing yet. */
export function madeUpLookup(token: string, args: Values, region: string): Values {
  switch (token) {
    case "aws:index/getCallerIdentity:getCallerIdentity":
      return { accountId: MADE_UP_ACCOUNT, arn: `arn:aws:iam::${MADE_UP_ACCOUNT}:root` };
    case "aws:index/getRegion:getRegion":
      return { region, name: region };
    case "aws:index/getPartition:getPartition":
      return { partition: "aws", dnsSuffix: "amazonaws.com" };
    case "aws:dynamodb/getTables:getTables":
      return { names: [] };
    default:
      return args;
  }
}

/** Another stack's output. It has the form of a topic's ARN, the one value whose form a Keeper checks. */
export function madeUpReference(name: string, region: string): string {
  return `arn:aws:sns:${region}:${MADE_UP_ACCOUNT}:${digest([name])}`;
}
