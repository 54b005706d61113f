import { SNS } from "@aws-sdk/client-sns";
import { SQS } from "@aws-sdk/client-sqs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { SETTINGS_VARIABLE } from "../../model/lambda-settings";
import {
  alarmPublish,
  amazonQMessage,
  drainQueue,
  notificationOf,
  OPSGENIE_KEY,
  PAGER_DUTY_KEY,
  startPagers,
  WEBHOOK_SECRET,
} from "../support/pagers";
import { deployedFunction, invoke } from "./support/functions";
import { openStack, succeed } from "./support/stack";

const [sns, sqs] = [new SNS(), new SQS()];
const SECRETS = [PAGER_DUTY_KEY, OPSGENIE_KEY, WEBHOOK_SECRET, "private@example.com", "private-team"];
let stack;
let pagers;
let pageTopic;
let amazonQ;

beforeAll(async () => {
  pagers = await startPagers();
  const { TopicArn } = await sns.createTopic({ Name: "amazon-q" });
  amazonQ = await sqs.createQueue({ QueueName: "amazon-q" });
  const Endpoint = TopicArn.replace("sns", "sqs");
  await sns.subscribe({ TopicArn, Protocol: "sqs", Endpoint });

  stack = await openStack("paged");
  stack.configure({
    "tablekeeper:notify": { page: [...Object.values(pagers.notify), { amazonQ: TopicArn }] },
    "tablekeeper:tables": { orders: { partitionKey: "id", alarms: false } },
  });
  for (const [path, value] of [
    ["tablekeeper:notify.page[5]", SECRETS[3]],
    ["tablekeeper:tags.team", SECRETS[4]],
  ]) {
    await succeed(stack.pulumi("config", "set", "--secret", "--path", path, value));
  }
  await stack.up();
  pageTopic = JSON.parse((await stack.pulumi("stack", "output", "--json")).stdout).topics.page;
});

afterAll(() => {
  pagers?.close();
  stack?.close();
});

it("keeps keys, webhooks and whatever was secret out of the state and the function's environment", async () => {
  const [state, revealed] = [
    await stack.pulumi("stack", "export"),
    await stack.pulumi("stack", "export", "--show-secrets"),
  ];
  const environment = JSON.stringify((await deployedFunction("paged", "notifier")).Environment);
  expect(SECRETS.filter((secret) => revealed.stdout.includes(secret))).toEqual(SECRETS);
  expect(SECRETS.filter((secret) => (state.stdout + environment).includes(secret))).toEqual([]);
});

it("takes an alarm through the deployed bundle, queue and keys to every service, past a 500, and closes it", async () => {
  const { Environment, FunctionArn } = await deployedFunction("paged", "notifier");
  const { Subscriptions } = await sns.listSubscriptionsByTopic({ TopicArn: pageTopic });
  expect(Subscriptions.map(({ Endpoint }) => Endpoint)).toContain(FunctionArn);
  const { queueUrl } = JSON.parse(Environment.Variables[SETTINGS_VARIABLE]);
  const notifier = async (event) => (await invoke(stack, "notifier", { event })).result;
  const deliver = (state, before) =>
    notifier({ Records: [{ Sns: notificationOf(alarmPublish(pageTopic, "silent", state, before)) }] });
  const drainUntil = (open) =>
    expect
      .poll(
        () => drainQueue(sqs, queueUrl, notifier).then(() => [pagers.pagerDuty.open.size, pagers.opsgenie.open.size]),
        { timeout: 60_000 },
      )
      .toEqual([open, open]);

  pagers.pagerDuty.faults.push(500);
  await deliver("ALARM", "OK");
  await drainUntil(1);
  await deliver("OK", "ALARM");
  await drainUntil(0);
  expect(
    [pagers.pagerDuty, pagers.opsgenie, pagers.slack, pagers.teams].map(({ accepted }) => accepted.length),
  ).toEqual([2, 2, 2, 2]);
  const { Messages } = await sqs.receiveMessage({ ...amazonQ, MaxNumberOfMessages: 10 });
  expect(Messages.map(({ Body }) => amazonQMessage.parse(JSON.parse(JSON.parse(Body).Message)))).toHaveLength(2);
});

it("notices that the e-mail address has unsubscribed", async () => {
  const check = () => invoke(stack, "subscription-check", { event: { topics: { [pageTopic]: 1 } } });
  await check();
  const { Subscriptions } = await sns.listSubscriptionsByTopic({ TopicArn: pageTopic });
  await sns.unsubscribe(Subscriptions.find(({ Protocol }) => Protocol === "email"));
  await expect(check()).rejects.toThrow("0 of its 1 subscriptions are confirmed");
});
