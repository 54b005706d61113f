import { setTimeout as sleep } from "node:timers/promises";
import { PutItemCommand } from "@aws-sdk/client-dynamodb";
import { encodeStageRecord } from "../../../model/migration/stages";
import { GATEWAY_TIMEOUT, SERVER_ERROR, startDynamoDb, THROTTLED } from "../../support/dynamodb-server";
import { seededRandom } from "../../support/pattern-world";
import { isLinearizable } from "./linearizable";
import { MODELS } from "./models";

const SKEWS_MS = [0, 50, -3000];
const CALLS_EACH = 4;
const TIMEOUT_MS = 250;
const FAULT_SHARE = 0.12;

const FAULTS = {
  "loses the reply": (apply) => apply().then(() => sleep(10, "cut")),
  "loses the request": () => "cut",
  "fails after the write": (apply) => apply().then(() => SERVER_ERROR),
  "delays the request": (apply) => sleep(20).then(apply),
  "delays the reply": (apply) => apply().then((reply) => sleep(20, reply)),
  "hangs after the write": (apply) => apply().then(() => "hang"),
  "holds the request past the timeout": (apply) => sleep(TIMEOUT_MS + 60).then(apply),
  "answers 504, and lets the request land later": (apply, later) => later(sleep(60).then(apply)) && GATEWAY_TIMEOUT,
  throttles: () => THROTTLED,
};

/** The SDK's own rules for what to retry, with short pauses and no budget. */
const retryStrategy = {
  acquireInitialRetryToken: async () => ({ getRetryCount: () => 0, getRetryDelay: () => 0 }),
  async refreshRetryTokenForRetry(token, { errorType }) {
    const count = token.getRetryCount() + 1;
    if (count > 3 || !["TRANSIENT", "THROTTLING"].includes(errorType)) throw new Error("No more retries.");
    return { getRetryCount: () => count, getRetryDelay: () => 5 * count };
  },
  recordSuccess() {},
};

/** What a thrown error tells the caller. A release without `UnknownOutcomeError` is believed only about conflicts. */
function outcomeOf(error, api, model) {
  if (error.name === "UnprocessedError") return outcomeOf(error.cause, api, model);
  if (error.name === "UnknownOutcomeError") return { isUnknown: true, hasEnded: error.mayStillLand === false };
  if (error.name === "ConflictError" && error.reason !== "contention" && !model.mayBeRefused)
    return { result: "refused" };
  if (error instanceof TypeError || error.name === "ValidationException" || error.name === "InvalidInputError")
    throw error;
  const saysUnchanged = api.UnknownOutcomeError || ["ConflictError", "WriteExpiredError"].includes(error.name);
  return saysUnchanged ? { hasFailed: true } : { isUnknown: true };
}

/**
 * Three writers on skewed clocks make calls on one key after another through a faulty proxy, until they have made
 * `count`. Gives the totals, and each history that the plain model cannot explain. The seed fixes the calls and the
 * series of faults; which request meets which fault also depends on timing. With `olderApi`, the first writer is that
 * release's client. It meets no faults, since only its work beside the others is judged.
 */
export async function checkHistories(api, name, count, seed, keysAtOnce = 4, olderApi = undefined) {
  const model = MODELS[name];
  const db = await startDynamoDb();
  await Promise.all([db.createTable("app"), db.createTable("control"), db.createTable("old", "pk", null)]);
  const stage = { stage: "dual-write", percent: 0, version: 1, maxAgeSeconds: 3600, settleSeconds: 0, epochMs: 1 };
  await db.client.send(new PutItemCommand({ TableName: "control", Item: encodeStageRecord("app", stage) }));
  const totals = { calls: 0, faults: 0, unknown: 0, failed: 0, wrong: [] };
  const open = (client, skewMs, release = api) =>
    model.open(release, {
      client,
      table: "app",
      partitionKey: "pk",
      sortKey: "sk",
      metrics: false,
      nowMs: () => Date.now() + skewMs,
    });
  const calm = open(db.client, 0);
  const older = olderApi && open(db.client, 0, olderApi);
  let [keys, tick] = [0, 0];

  async function lane(number) {
    const [drawFault, drawCall] = ["faults", "calls"].map((use) => seededRandom(`${seed}/${name}/${number}/${use}`));
    const pick = (list, random) => list[Math.floor(random() * list.length)];
    const underWay = new Set();
    const proxy = (apply) => {
      const isFaulty = drawFault() < FAULT_SHARE;
      totals.faults += isFaulty ? 1 : 0;
      const reply = Promise.resolve(
        isFaulty ? pick(Object.values(FAULTS), drawFault)(apply, (late) => underWay.add(late)) : apply(),
      );
      underWay.add(reply);
      return reply.finally(() => underWay.delete(reply));
    };
    const requestHandler = { requestTimeout: TIMEOUT_MS, throwOnRequestTimeout: true };
    const writers = SKEWS_MS.map((skewMs) => open(db.proxied(proxy, { requestHandler, retryStrategy }), skewMs));
    writers[0] = older ?? writers[0];
    const offeredBy = (writer) =>
      Object.entries(model.calls).filter(([, make]) => !make(0).needs || make(0).needs in writer);

    while (totals.calls < count) {
      totals.calls += SKEWS_MS.length * CALLS_EACH;
      const key = `key-${keys++}`;
      const history = [];
      const record = async (target, [kind, make], n) => {
        const { run, step } = make(n);
        const start = tick++;
        const outcome = await run(target, key).then(
          (result) => ({ result }),
          (error) => outcomeOf(error, target === older ? olderApi : api, model),
        );
        totals.unknown += outcome.isUnknown ? 1 : 0;
        totals.failed += outcome.hasFailed ? 1 : 0;
        if (!outcome.hasFailed) history.push({ kind, n, step, start, end: tick++, ...outcome });
      };
      await model.seed?.(calm, key);
      const plans = writers.map((writer) =>
        Array.from({ length: CALLS_EACH }, () => pick(offeredBy(writer), drawCall)),
      );
      await Promise.all(
        writers.map(async (writer, w) => {
          for (const [i, planned] of plans[w].entries()) await record(writer, planned, 1 + w * CALLS_EACH + i);
        }),
      );
      await Promise.all(underWay);
      await record(calm, ["last read", model.read], 0);
      if (!isLinearizable(history, model.initial)) totals.wrong.push(history.map(({ step: _, ...call }) => call));
    }
  }

  try {
    if (calm) await Promise.all(Array.from({ length: keysAtOnce }, (_, number) => lane(number)));
    return { ...totals, histories: keys };
  } finally {
    db.stop();
  }
}
