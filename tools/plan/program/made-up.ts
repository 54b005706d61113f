import { digest } from "../../../model/names";
import { arnOf, type MadeUpPlace } from "./stand-ins";

export type Values = Record<string, unknown>;

export const MADE_UP_ACCOUNT = "123456789012";

/** By module and class, an ARN's service and the start of its resource part, which the resource's name completes. */
const ARN_FORMS: Record<string, [service: string, start: string]> = {
  "backup.Vault": ["backup", "backup-vault:"],
  "cloudwatch.CompositeAlarm": ["cloudwatch", "alarm:"],
  "cloudwatch.EventRule": ["events", "rule/"],
  "cloudwatch.LogGroup": ["logs", "log-group:"],
  "cloudwatch.MetricAlarm": ["cloudwatch", "alarm:"],
  "dynamodb.Table": ["dynamodb", "table/"],
  "iam.Policy": ["iam", "policy/"],
  "iam.Role": ["iam", "role/"],
  "kinesis.Stream": ["kinesis", "stream/"],
  "kms.Key": ["kms", "key/"],
  "lambda.Function": ["lambda", "function:"],
  "sfn.StateMachine": ["states", "stateMachine:"],
};

/** The ARN of a resource of this type, or of what a lookup with this token finds. */
export function madeUpArn(token: string, name: string, place: MadeUpPlace): string {
  const [, module = "", className] = /^[^:]*:([^/:]*).*:(?:get)?(\w+)$/.exec(token) ?? [];
  if (module === "s3" && className?.startsWith("Bucket")) return `arn:aws:s3:::${name}`;
  const [service, start] = ARN_FORMS[`${module}.${className}`] ?? [module, ""];
  return arnOf(place, service, start + name);
}

/**
 * The outputs that AWS would add to a resource's inputs, made up in the right form. Any other output stays unknown, as
 * in the preview of a new stack.
 */
export function madeUpOutputs(type: string, logicalName: string, inputs: Values, home: MadeUpPlace): Values {
  const place = { ...home, region: String(inputs.region ?? home.region) };
  const names = [inputs.name, inputs.alarmName, inputs.bucket, inputs.bucketPrefix && `${inputs.bucketPrefix}0`];
  const name = names.find((given) => typeof given === "string") ?? logicalName;
  const outputs = { id: name, name, region: place.region, arn: madeUpArn(type, name, place) };
  switch (type) {
    case "aws:dynamodb/table:Table":
      return { ...outputs, streamArn: inputs.streamEnabled ? `${outputs.arn}/stream/2026-01-01T00:00:00.000` : "" };
    case "aws:dynamodb/globalSecondaryIndex:GlobalSecondaryIndex":
      return { ...outputs, arn: arnOf(place, "dynamodb", `table/${inputs.tableName}/index/${inputs.indexName}`) };
    case "aws:appautoscaling/target:Target":
      return { ...outputs, arn: arnOf(place, "application-autoscaling", `scalable-target/${digest([logicalName])}`) };
    case "aws:lambda/function:Function":
      return { ...outputs, lastModified: "2000-01-01T00:00:00.000+0000" };
    case "aws:sqs/queue:Queue":
      return { ...outputs, url: `https://sqs.${place.region}.amazonaws.com/${place.account}/${name}` };
    case "aws:sns/topic:Topic":
      return { ...outputs, kmsMasterKeyId: "" };
    case "aws:s3/bucket:Bucket":
      return { ...outputs, bucket: name };
    default:
      return outputs;
  }
}
