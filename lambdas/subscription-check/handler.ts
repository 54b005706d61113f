import { CloudWatchClient, GetMetricStatisticsCommand } from "@aws-sdk/client-cloudwatch";
import { paginateListSubscriptionsByTopic, SNSClient } from "@aws-sdk/client-sns";
import { type ExpectedSubscribers, SUBSCRIPTION_CHECK_MINUTES } from "../../model/destinations";
import { SDK_CONFIG } from "../settings";

/** SNS's metrics arrive late, so each check looks back past the one before. */
const LOOK_BACK_SECONDS = (SUBSCRIPTION_CHECK_MINUTES + 15) * 60;

/** What keeps a topic's e-mail and https subscribers from hearing it. No address is named, since one may be secret. */
export async function topicProblems(
  { sns, cloudwatch }: { sns: SNSClient; cloudwatch: CloudWatchClient },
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

/** Fails if a subscriber would miss a message. The alarm is on Lambda's own count of errors, which costs nothing. */
export async function handler({ topics }: ExpectedSubscribers): Promise<{ topics: number }> {
  const problems: string[] = [];
  for (const [arn, expected] of Object.entries(topics)) {
    const config = { ...SDK_CONFIG, region: arn.split(":")[3] };
    const clients = { sns: new SNSClient(config), cloudwatch: new CloudWatchClient(config) };
    const unchecked = ({ name }: Error): string[] => [`${arn}: could not be checked (${name}).`];
    problems.push(...(await topicProblems(clients, arn, expected, Date.now()).catch(unchecked)));
  }
  if (problems.length > 0) throw new Error(problems.join("\n"));
  return { topics: Object.keys(topics).length };
}
