import { type CloudWatchClient, GetMetricStatisticsCommand } from "@aws-sdk/client-cloudwatch";
import { paginateListSubscriptionsByTopic, type SNSClient } from "@aws-sdk/client-sns";
import { SUBSCRIPTION_CHECK_MINUTES } from "../../model/destinations";

export interface RegionClients {
  sns: SNSClient;
  cloudwatch: CloudWatchClient;
}

/** SNS's metrics arrive late, so each check looks back past the one before. */
const LOOK_BACK_SECONDS = (SUBSCRIPTION_CHECK_MINUTES + 15) * 60;

/** What keeps a topic's e-mail and https subscribers from hearing it. No address is named, since one may be secret. */
export async function topicProblems(
  { sns, cloudwatch }: RegionClients,
  TopicArn: string,
  expected: number,
  nowMs: number,
): Promise<string[]> {
  let confirmed = 0;
  for await (const { Subscriptions = [] } of paginateListSubscriptionsByTopic({ client: sns }, { TopicArn })) {
    // In place of an ARN, SNS lists "PendingConfirmation", or "Deleted" once a reader has unsubscribed.
    const isHeard = (protocol = "", arn = ""): boolean =>
      ["email", "https"].includes(protocol) && arn.startsWith("arn:");
    confirmed += Subscriptions.filter((one) => isHeard(one.Protocol, one.SubscriptionArn)).length;
  }
  const { Datapoints = [] } = await cloudwatch.send(
    new GetMetricStatisticsCommand({
      Namespace: "AWS/SNS",
      MetricName: "NumberOfNotificationsFailed",
      Dimensions: [{ Name: "TopicName", Value: TopicArn.split(":")[5] }],
      Statistics: ["Sum"],
      Period: 300,
      StartTime: new Date(nowMs - LOOK_BACK_SECONDS * 1000),
      EndTime: new Date(nowMs),
    }),
  );
  const failed = Datapoints.reduce((total, { Sum = 0 }) => total + Sum, 0);
  return [
    ...(confirmed < expected ? [`${TopicArn}: ${confirmed} of its ${expected} subscriptions are confirmed.`] : []),
    ...(failed > 0 ? [`${TopicArn}: SNS could not deliver ${failed} of its latest messages.`] : []),
  ];
}
