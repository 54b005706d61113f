import { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import { SNSClient } from "@aws-sdk/client-sns";
import { expect, test } from "vitest";
import { topicProblems } from "../../../lambdas/subscription-check/handler";

const TOPIC = "arn:aws:sns:us-east-1:123456789012:page";
const subscription = (Protocol, SubscriptionArn = `${TOPIC}:1`) => ({ Protocol, SubscriptionArn, Endpoint: "secret" });

/** SNS lists one subscription on each page. */
function problems(subscriptions, failures = []) {
  const sns = Object.assign(new SNSClient(), {
    send: async ({ input: { NextToken = 0 } }) => ({
      Subscriptions: subscriptions.slice(NextToken, NextToken + 1),
      NextToken: NextToken + 1 < subscriptions.length ? NextToken + 1 : undefined,
    }),
  });
  const cloudwatch = Object.assign(new CloudWatchClient(), {
    send: async () => ({ Datapoints: failures.map((Sum) => ({ Sum })) }),
  });
  return topicProblems({ sns, cloudwatch }, TOPIC, 2, Date.now());
}

test("confirmed subscribers that got everything are no problem", async () => {
  expect(await problems([subscription("lambda"), subscription("email"), subscription("https")], [0])).toEqual([]);
});

test.each([
  ["is not confirmed", [subscription("email", "PendingConfirmation")]],
  ["has unsubscribed", [subscription("email", "Deleted")]],
  ["has expired, beside the notifier", [subscription("lambda")]],
])("a subscriber that %s is noticed", async (_, others) => {
  expect(await problems([subscription("https"), ...others])).toEqual([
    `${TOPIC}: 1 of its 2 subscriptions are confirmed.`,
  ]);
});

test("messages that SNS could not deliver are noticed", async () => {
  expect(await problems([subscription("email"), subscription("https")], [1, 2])).toEqual([
    expect.stringContaining("could not deliver 3"),
  ]);
});
