import type { InputText } from "../model/spec";
import { flag, inputText, isDeferred, KMS_KEY_ARN, list, named, plainNames, section, shorthandFor } from "./fields";
import { problemIf, withRules } from "./problems";

const EMAIL = /^[^\s@,;:<>]+@[^\s@,;<>]+\.[^\s@,;<>]+$/;
const HTTPS = /^https:\/\/\S+$/;
const TOPIC = /^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]{1,256}$/;

/** An alarm has five actions for each state, and our own topic takes one. */
const MAX_TOPICS = 4;

export type DestinationKind = "email" | "https" | "topic";

/** What a destination's text is, or undefined if it is none of the three. */
export function kindOf(destination: string): DestinationKind | undefined {
  if (TOPIC.test(destination)) return "topic";
  if (HTTPS.test(destination)) return "https";
  return EMAIL.test(destination) ? "email" : undefined;
}

/** A bare output counts as a topic's ARN, since its kind decides which resources exist. */
export function isTopic(destination: InputText): boolean {
  return isDeferred(destination) || kindOf(destination) === "topic";
}

const destinations = list(
  inputText(
    "one e-mail address, https URL or standard SNS topic's ARN; several go in a list",
    new RegExp([EMAIL, HTTPS, TOPIC].map(({ source }) => source).join("|")),
  ),
  0,
  20,
).default([]);

/**
 * Endpoints whose URL is an output. They go by name: SNS has one subscription for each URL, so one that moved to
 * another place in a list would be deleted along with its old place.
 */
const urls = named("endpoint", { ...plainNames(1, 64), max: 20 }, inputText("an https URL", HTTPS)).default({});

export const notify = withRules(
  section(
    {
      page: destinations,
      ticket: destinations,
      pageUrls: urls,
      ticketUrls: urls,
      secret: flag().default(false),
      kmsKeyArn: inputText(
        "a customer key's ARN. Alarms cannot publish to a topic that uses the AWS-managed key, alias/aws/sns",
        KMS_KEY_ARN,
      ).optional(),
    },
    shorthandFor("page"),
  ),
  (value, intact) =>
    (["page", "ticket"] as const).flatMap((route) =>
      problemIf(
        intact(route) && value[route].filter(isTopic).length > MAX_TOPICS,
        [route],
        `names more than ${MAX_TOPICS} topics, and an alarm has no room for more. Name fewer.`,
      ),
    ),
);
