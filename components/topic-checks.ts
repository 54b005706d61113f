import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { kindOf } from "../config/notify";
import { refusal } from "./inputs";

const MANAGED_KEY_FIX =
  "Alarms cannot publish through that key, and fail silently. " +
  "Use no encryption, or a customer key that lets cloudwatch.amazonaws.com use kms:Decrypt and kms:GenerateDataKey*.";

/** An output knows the resources that it came from, though Pulumi's typings leave that out. */
interface Traceable {
  resources(): Set<pulumi.Resource>;
}

/** The user's topic, refused if it is no topic, or is one of this program's that alarms could not publish to. */
export function checkedTopic(destination: pulumi.Input<string>, place: string): pulumi.Output<string> {
  const arn = pulumi.output(destination);
  const keyChecks = [...(arn as unknown as Traceable).resources()]
    .filter((resource) => aws.sns.Topic.isInstance(resource))
    .map((topic) =>
      topic.kmsMasterKeyId.apply((key) => {
        if (!key?.endsWith("alias/aws/sns")) return;
        throw refusal(`${place}: a topic is encrypted with alias/aws/sns. ${MANAGED_KEY_FIX}`);
      }),
    );
  return pulumi.all([arn, pulumi.all(keyChecks)]).apply(([value]) => {
    if (kindOf(value) === "topic") return value;
    throw refusal(
      `${place}: an output here must be a standard SNS topic's ARN. ` +
        `Give an e-mail address as plain text, and put a URL that is an output in ${place}Urls, or under its service's name.`,
    );
  });
}

/** The key for our own topics, refused if it is AWS's. A plan has no account to ask. */
export function checkedKey(
  keyArn: pulumi.Input<string>,
  setting: string,
  parent: pulumi.Resource,
): pulumi.Output<string> {
  if (!pulumi.runtime.hasEngine()) return pulumi.output(keyArn);
  return aws.kms.getKeyOutput({ keyId: keyArn }, { parent }).apply(({ keyManager }) => {
    if (keyManager !== "AWS") return pulumi.output(keyArn);
    throw refusal(`${setting}: is an AWS-managed key. ${MANAGED_KEY_FIX}`);
  });
}
