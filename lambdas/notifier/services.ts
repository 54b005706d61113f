import { DEFAULT_URLS, type Destination, type Service } from "../../model/destinations";
import { cut, type OutgoingMessage } from "./alert";

/** One call to a service: a JSON body for a URL, or for the topic that Amazon Q reads. */
export interface ServiceRequest {
  to: string;
  /** Default: POST. */
  method?: "GET" | "POST" | "PUT";
  headers?: Record<string, string>;
  body?: object;
}

interface ServiceRules {
  /** Whether it keeps an alert open, so that a recovery must close each one. A chat is only told. */
  isPager: boolean;
  /** The least time between two requests to one destination. */
  intervalMs: number;
  /** The request for an alert with one key. */
  request(alert: OutgoingMessage, key: string, destination: Destination): ServiceRequest;
}

/** The links that stand at the end of a line, such as "Dashboard: https://…", with their labels. */
function linksIn({ body }: OutgoingMessage): { label: string; url: string }[] {
  const lines = body.matchAll(/^(?:(\w[\w ]{0,20}): )?.*?(https:\/\/[^\s"<>`]{1,300})(?=\s|$)/gm);
  return [...lines].slice(0, 4).map(([, label = "Open", url = ""]) => ({ label, url }));
}

const pagerDuty: ServiceRules = {
  isPager: true,
  // About 120 events a minute for one key.
  intervalMs: 500,
  request(alert, key, { target, route, url = DEFAULT_URLS.pagerDuty }) {
    const event = { routing_key: target, dedup_key: key };
    if (alert.isRecovery) return { to: url, body: { ...event, event_action: "resolve" } };
    // An update is a trigger too. Under the key of an open incident, PagerDuty adds it to the log and wakes nobody.
    const payload = {
      summary: alert.title,
      source: alert.source,
      severity: route === "page" ? "critical" : "warning",
      timestamp: alert.publishedAt,
      custom_details: { details: alert.body },
    };
    const links = linksIn(alert).map(({ label, url: href }) => ({ href, text: label }));
    return { to: url, body: { ...event, event_action: "trigger", client: "tablekeeper", payload, links } };
  },
};

const opsgenie: ServiceRules = {
  isPager: true,
  // Its limit is not published.
  intervalMs: 500,
  request(alert, alias, { target, route, url = DEFAULT_URLS.opsgenie }) {
    const headers = { Authorization: `GenieKey ${target}` };
    const source = "tablekeeper";
    if (alert.isRecovery) {
      return { to: `${url}/${alias}/close?identifierType=alias`, headers, body: { source, note: alert.title } };
    }
    // A repeated alias would only raise a count and lose the text, or open a new alert if a person has closed the first.
    if (alert.isUpdate && route === "page") {
      const to = `${url}/${alias}/description?identifierType=alias`;
      return { to, method: "PUT", headers, body: { description: alert.body } };
    }
    const text = { message: cut(alert.title, 130), description: alert.body, entity: alert.source };
    return { to: url, headers, body: { ...text, alias, source, priority: route === "page" ? "P1" : "P4" } };
  },
};

const SLACK_ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

const slack: ServiceRules = {
  isPager: false,
  intervalMs: 1000,
  request({ title, body }, _key, { target }) {
    // Escaped, that is within Slack's 40,000 characters.
    const text = cut(`${title}\n\n${body}`, 7000).replace(/[&<>]/g, (sign) => SLACK_ESCAPES[sign] ?? sign);
    return { to: target, body: { text, mrkdwn: false } };
  },
};

const teams: ServiceRules = {
  isPager: false,
  intervalMs: 250,
  request(alert, _key, { target, route }) {
    // Unlike a TextBlock, a TextRun is not read as Markdown.
    const line = (text: string, style: object = {}): object => ({
      type: "RichTextBlock",
      inlines: [{ type: "TextRun", text, ...style }],
    });
    const color = alert.isRecovery ? "good" : route === "page" && !alert.isUpdate ? "attention" : "warning";
    // These bounds keep a card under 28 KB.
    const lines = cut(alert.body, 4000).split("\n").filter(Boolean);
    const shown = [...lines.slice(0, 80), lines.slice(80).join(" ")].filter(Boolean);
    const content = {
      type: "AdaptiveCard",
      version: "1.4",
      msteams: { width: "Full" },
      body: [line(cut(alert.title, 250), { weight: "bolder", color }), ...shown.map((text) => line(text))],
      actions: linksIn(alert).map(({ label, url }) => ({ type: "Action.OpenUrl", title: label, url })),
    };
    const attachments = [{ contentType: "application/vnd.microsoft.card.adaptive", content }];
    return { to: target, body: { type: "message", attachments } };
  },
};

/** Amazon Q has no escapes. A zero-width space keeps a mention, a link's bracket or a fence from being read as one. */
const inert = (text: string): string => text.replace(/[@<`]/g, "$&\u200b");

const amazonQ: ServiceRules = {
  isPager: false,
  intervalMs: 100,
  request(alert, threadId, { target }) {
    const nextSteps = linksIn(alert).map(({ label, url }) => `${label}: ${url}`);
    const content = {
      textType: "client-markdown",
      title: cut(inert(alert.title), 250),
      description: `\`\`\`\n${cut(inert(alert.body || alert.title), 7990)}\n\`\`\``,
      ...(nextSteps.length > 0 && { nextSteps }),
    };
    return { to: target, body: { version: "1.0", source: "custom", content, metadata: { threadId } } };
  },
};

export const SERVICE_RULES: Record<Service, ServiceRules> = { pagerDuty, opsgenie, slack, teams, amazonQ };

/** The keys for each of which a service gets one request. */
export function keysFor(alert: OutgoingMessage, service: Service): string[] {
  if (SERVICE_RULES[service].isPager) return alert.keys;
  return alert.isFirstState ? [] : alert.keys.slice(0, 1);
}
