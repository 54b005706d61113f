import { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import { SNSClient } from "@aws-sdk/client-sns";
import type { ExpectedSubscribers } from "../../model/destinations";
import { SDK_CONFIG } from "../settings";
import { topicProblems } from "./check";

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
