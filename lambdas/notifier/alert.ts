import type { PagerMessage } from "../../model/destinations";
import { digest } from "../../model/names";

/** The parts of an SNS notification that are read. */
export interface Notification {
  MessageId: string;
  TopicArn: string;
  Timestamp: string;
  Subject?: string | null;
  Message: string;
}

/** A message from remediation, from CloudWatch or from a person, in the one form that every service is written from. */
export interface OutgoingMessage {
  title: string;
  body: string;
  /** What it is about: a table, or else an alarm or a topic. */
  source: string;
  /** The pager's alerts that it concerns: the one that it opens, or all that it closes. */
  keys: string[];
  isRecovery: boolean;
  /** An alarm that is found well when it first has data, as each is after a deploy. It is news to nobody. */
  isFirstState: boolean;
  /** More news of an incident. On the page route, its key is that of a page that is open. */
  isUpdate?: boolean;
  publishedAt: string;
}

type Fields = Partial<PagerMessage> & { OldStateValue?: string };

/** No service shows more, and a queue's message has a limit too. */
const MAX_BODY_LENGTH = 15_000;
const MAX_TITLE_LENGTH = 1024;

/** `text` with at most `length` UTF-16 units, and no half of a character. */
export function cut(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

const printable = (text: string): string => text.replace(/[^\P{Cc}\n]|\p{Cs}/gu, " ").trim();

function fieldsOf(message: string): Fields {
  try {
    return JSON.parse(message) ?? {};
  } catch {
    return {};
  }
}

export function alertOf({ MessageId, TopicArn, Timestamp, Subject, Message }: Notification): OutgoingMessage {
  const [, , , region = "", account = "", topic = ""] = TopicArn.split(":");
  // One alarm name can be in use in several regions and accounts. Opsgenie has the key in a URL's path.
  const keyOf = (name: string): string =>
    `${name.replace(/[^\w-]/g, "-").slice(0, 200)}-${digest([account, region, name])}`;
  const alert = (
    title: string,
    body: string,
    source: string,
    names: string[],
    isRecovery: boolean,
  ): OutgoingMessage => ({
    title: cut(printable(title), MAX_TITLE_LENGTH).replaceAll("\n", " ") || topic,
    body: cut(printable(body), MAX_BODY_LENGTH),
    source: cut(source, 255) || topic,
    keys: names.map(keyOf),
    isRecovery,
    isFirstState: false,
    publishedAt: Timestamp,
  });

  const fields = fieldsOf(Message);
  const { AlarmName: name, NewStateValue: state, NewStateReason: reason = "" } = fields;
  if (typeof name !== "string" || !state) {
    return alert(Subject ?? cut(Message, 100), Message, topic, [MessageId], Subject?.startsWith("OK: ") ?? false);
  }
  const [isRecovery, description] = [state === "OK", fields.AlarmDescription ?? ""];
  if (fields.event) {
    const names = isRecovery && fields.closes?.length ? fields.closes : [name];
    return {
      ...alert(reason, description, fields.table ?? name, names, isRecovery),
      isUpdate: fields.event === "update",
    };
  }
  const body = isRecovery ? reason : `${description}\n\n${reason}`;
  return {
    ...alert(`${isRecovery ? "RECOVERED" : "ALARM"} ${name} in ${region}`, body, name, [name], isRecovery),
    isFirstState: isRecovery && fields.OldStateValue === "INSUFFICIENT_DATA",
  };
}
