import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { Route } from "../alarms/definition";
import { isTopic, kindOf } from "../config/notify";
import { alarmPrefix, digest, resourceName } from "../model/names";
import type { InputText, KeeperSpec } from "../model/spec";
import { encryptionOf } from "./encryption";
import { input } from "./inputs";
import { policyDocument } from "./policy";
import type { KeeperScope } from "./scope";
import { checkedKey, checkedTopic } from "./topic-checks";

export const ROUTES: readonly Route[] = ["page", "ticket"];

/** Where alarms go. An alarm can publish only within its region, so each replica's region gets topics too. */
export class Topics {
  readonly page: aws.sns.Topic;
  readonly ticket: aws.sns.Topic;
  /** The user's own topics. SNS cannot subscribe one topic to another, so alarms publish to these directly. */
  private readonly userTopics: Record<Route, pulumi.Output<string>[]>;
  private readonly keyArn?: pulumi.Output<string>;
  private readonly regional = new Map<string, pulumi.Output<string[]>>();

  constructor(
    private readonly scope: Pick<KeeperScope, "identity" | "account" | "tags" | "kmsKeyArn">,
    private readonly notify: KeeperSpec["notify"],
    private readonly parent: pulumi.Resource,
  ) {
    const topicsOf = (route: Route): pulumi.Output<string>[] =>
      notify[route].filter(isTopic).map((topic) => checkedTopic(this.given(topic), route));
    this.userTopics = { page: topicsOf("page"), ticket: topicsOf("ticket") };
    if (notify.kmsKeyArn) this.keyArn = checkedKey(this.given(notify.kmsKeyArn), "notify.kmsKeyArn", parent);
    else if (scope.kmsKeyArn) this.keyArn = checkedKey(scope.kmsKeyArn, "kmsKeyArn", parent);
    this.page = this.createTopic("page");
    this.ticket = this.createTopic("ticket");
  }

  /** Whether a publisher may need a KMS key. */
  get mayBeEncrypted(): boolean {
    return ROUTES.some((route) => encryptionOf(this[route]).kmsKeyArn || this.userTopics[route].length > 0);
  }

  /** Every topic of a route that the remediation function publishes to, ours first. */
  all(route: Route): pulumi.Output<string>[] {
    return [this[route].arn, ...this.userTopics[route]];
  }

  /** The actions of an alarm in the home region, or in a replica's. */
  actions(route: Route, replicaRegion?: string): pulumi.Output<string[]> {
    const key = `${route} ${replicaRegion}`;
    let arns = this.regional.get(key);
    if (!arns) {
      const own = replicaRegion ? this.createTopic(route, replicaRegion) : this[route];
      arns = pulumi
        .all([own.arn, this.userTopicsIn(route, replicaRegion)])
        .apply(([ownArn, others]) => [ownArn, ...others]);
      this.regional.set(key, arns);
    }
    return arns;
  }

  private given(text: InputText): pulumi.Input<string> {
    return this.notify.secret ? pulumi.secret(input(text)) : input(text);
  }

  private userTopicsIn(route: Route, replicaRegion?: string): pulumi.Output<string[]> {
    return pulumi
      .all([replicaRegion ?? this.scope.account.region, pulumi.all(this.userTopics[route])])
      .apply(([region, arns]) => arns.filter((arn) => arn.split(":")[3] === region));
  }

  private createTopic(route: Route, region?: string): aws.sns.Topic {
    const { identity, account, tags } = this.scope;
    const name = resourceName(identity, [route]);
    const logicalName = [identity.name, route, ...(region ? [region] : [])].join("/");
    const policy = policyDocument([
      {
        Effect: "Allow",
        Principal: { Service: "cloudwatch.amazonaws.com" },
        Action: ["sns:Publish"],
        Resource: [account.arn("sns", name, region)],
        Condition: {
          StringEquals: { "aws:SourceAccount": account.id },
          ArnLike: { "aws:SourceArn": account.arn("cloudwatch", `alarm:${alarmPrefix(identity)}*`, region) },
        },
      },
    ]);
    const topic = new aws.sns.Topic(
      logicalName,
      { name, region, policy, kmsMasterKeyId: region ? undefined : this.keyArn, tags },
      { parent: this.parent },
    );

    const plain = new Set(this.notify[route].filter((to): to is string => !isTopic(to)));
    const subscribers = [
      ...[...plain].map((to) => ({ id: digest([to]), isEmail: kindOf(to) === "email", endpoint: this.given(to) })),
      ...Object.entries(this.notify[`${route}Urls`]).map(([id, url]) => ({
        id: `url/${id}`,
        isEmail: false,
        endpoint: input(url),
      })),
    ];
    for (const { id, isEmail, endpoint } of subscribers) {
      new aws.sns.TopicSubscription(
        `${logicalName}/${id}`,
        isEmail
          ? { topic: topic.arn, region, protocol: "email", endpoint }
          : // A pager's URL holds its key.
            {
              topic: topic.arn,
              region,
              protocol: "https",
              endpoint: pulumi.secret(endpoint),
              endpointAutoConfirms: true,
            },
        { parent: topic },
      );
    }
    if (subscribers.length === 0) this.warnIfUnheard(route, region);
    return topic;
  }

  private warnIfUnheard(route: Route, replicaRegion?: string): void {
    pulumi
      .all([replicaRegion ?? this.scope.account.region, this.userTopicsIn(route, replicaRegion)])
      .apply(async ([region, topics]) => {
        if (topics.length > 0) return;
        await pulumi.log.warn(
          `The ${route} topic in ${region} exists, but nobody is subscribed. ` +
            `Add an e-mail address, an https URL or a topic in that region to notify.${route}.`,
          this.parent,
        );
      });
  }
}
