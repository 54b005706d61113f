import * as pulumi from "@pulumi/pulumi";
import {
  type ExpectedSubscribers,
  SUBSCRIPTION_CHECK,
  SUBSCRIPTION_CHECK_MINUTES,
  tableTopicPrefix,
} from "../model/destinations";
import { resourceName } from "../model/names";
import { KeeperFunction } from "./lambda";
import { allow } from "./policy";
import { ResourceBatcher } from "./resource-batcher";
import type { KeeperScope } from "./scope";
import { type OwnTopic, ROUTES } from "./topics";

/** A rule's input holds 8,192 characters, and a topic takes under 200. */
const TOPICS_PER_RULE = 40;

/** The function that notices an e-mail address or https URL that is not confirmed, or that SNS cannot reach. */
export class SubscriptionCheck extends pulumi.ComponentResource {
  private readonly rules: ResourceBatcher<{ arn: pulumi.Output<string>; count: number }>;

  constructor(scope: KeeperScope, parent: pulumi.Resource) {
    const { identity, account } = scope;
    super("tablekeeper:index:SubscriptionCheck", `${identity.name}/${SUBSCRIPTION_CHECK}`, {}, { parent });
    const topicNames = [...ROUTES.map((route) => resourceName(identity, [route])), `${tableTopicPrefix(identity)}*`];
    const lambda = new KeeperFunction(
      scope,
      {
        nameParts: [SUBSCRIPTION_CHECK],
        description: "Fails if a subscriber of the page or ticket topics is unconfirmed or cannot be reached",
        handler: SUBSCRIPTION_CHECK,
        settings: {},
        statements: [
          allow(
            ["sns:ListSubscriptionsByTopic"],
            topicNames.map((name) => account.arn("sns", name, "*")),
          ),
          allow(["cloudwatch:GetMetricStatistics"], ["*"]),
        ],
        timeoutSeconds: 120,
        memoryMb: 256,
        retries: 0,
      },
      this,
    );
    this.rules = new ResourceBatcher(TOPICS_PER_RULE, (number, batch) => {
      const input = pulumi.output(batch).apply((topics) => {
        const counts = topics.map(({ arn, count }) => [arn, count]);
        return JSON.stringify({ topics: Object.fromEntries(counts) } satisfies ExpectedSubscribers);
      });
      lambda.trigger(String(number), { scheduleExpression: `rate(${SUBSCRIPTION_CHECK_MINUTES} minutes)` }, input);
    });
    this.registerOutputs({ functionName: lambda.function.name });
  }

  watch(topic: OwnTopic): void {
    this.rules.add({ arn: topic.resource.arn, count: topic.subscriberCount });
  }
}
