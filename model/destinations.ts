import { type KeeperIdentity, resourceName } from "./names";

/** The services that SNS cannot call by itself. The notifier function turns each message into their own form. */
export const SERVICES = ["pagerDuty", "opsgenie", "slack", "teams", "amazonQ"] as const;

export type Service = (typeof SERVICES)[number];

/** One service on one topic, as the deploy stores it: JSON in an encrypted SSM parameter. */
export interface Destination {
  service: Service;
  route: "page" | "ticket";
  /** A pager's key, a chat's webhook URL, or the ARN of the topic that Amazon Q reads. */
  target: string;
  /** A pager's API, if it is not the usual one. */
  url?: string;
}

/** The SSM path that holds a Keeper's destinations in each region, as `{path}/{topic's name}/{id}`. */
export function destinationsPath(keeper: KeeperIdentity): string {
  return `/tablekeeper/${resourceName(keeper, ["destinations"])}`;
}

/** The start of the name of each topic that belongs to one table. */
export function tableTopicPrefix(keeper: KeeperIdentity): string {
  return `${resourceName(keeper, ["routes"])}-`;
}

/** What names the notifier function and its queue. Each region that has a topic with a service on it has both. */
export function notifierNameParts(replicaRegion?: string): string[] {
  return ["notifier", ...(replicaRegion ? [replicaRegion] : [])];
}

export function notifierQueueName(keeper: KeeperIdentity, replicaRegion?: string): string {
  return `${resourceName(keeper, notifierNameParts(replicaRegion))}.fifo`;
}

export const SUBSCRIPTION_CHECK = "subscription-check";
export const SUBSCRIPTION_CHECK_MINUTES = 60;

/** What the subscription check is invoked with. */
export interface ExpectedSubscribers {
  /** By a topic's ARN, how many confirmed subscriptions of e-mail addresses and https URLs it should have. */
  topics: Record<string, number>;
}

/** What remediation sends to https endpoints and the notifier: the fields of a CloudWatch alarm, then our own. */
export interface PagerMessage {
  /** A pager groups by this, so a page that must wake someone again has a new one. */
  AlarmName: string;
  AlarmDescription: string;
  NewStateValue: "ALARM" | "OK";
  NewStateReason: string;
  event: string;
  table: string;
  incident?: string;
  /** On a recovery: every `AlarmName` that the incident opened. */
  closes?: string[];
}
