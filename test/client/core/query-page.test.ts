import { QueryCommand } from "@aws-sdk/client-dynamodb";
import { QueryCommand as DocumentQuery, DynamoDBDocumentClient } from "@aws-sdk/lib-dynamodb";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { decodeItem } from "../../../client/core/decode";
import { queryPage } from "../../../client/core/query-page";
import { failure, startQueryServer } from "../../support/query-server";

const input = { TableName: "progress" };
const page = {
  Items: [{ pk: { B: "AP8=" }, nested: { L: [{ M: { set: { BS: ["AQ==", ""] } } }] } }],
  Count: 1,
  ScannedCount: 1,
  LastEvaluatedKey: { pk: { B: "AP8=" } },
  ConsumedCapacity: { TableName: "progress", CapacityUnits: 0.5 },
};
let server;
let answer;

beforeAll(async () => {
  server = await startQueryServer((...args) => answer(...args));
});
afterAll(() => server.stop());

const base64 = fc.uint8Array().map((bytes) => Buffer.from(bytes).toString("base64"));
/** lib-dynamodb drops an attribute named __proto__, which has a test of its own. */
const text = fc.oneof(
  fc.string({ unit: "binary" }).filter((name) => name !== "__proto__"),
  fc.constantFrom('B":', "S", "B", "constructor"),
);
/** Those that lib-dynamodb reads without throwing or rounding. */
const number = fc
  .oneof(fc.maxSafeInteger(), fc.bigInt(-(10n ** 37n), 10n ** 37n), fc.double({ min: -1e15, max: 1e15, noNaN: true }))
  .map(String);
const { attributes } = fc.letrec((tie) => ({
  attributes: fc.array(fc.tuple(text, tie("value")), { maxLength: 5 }).map(Object.fromEntries),
  value: fc.oneof(
    { maxDepth: 3 },
    ...Object.entries({
      S: text,
      N: number,
      B: base64,
      BOOL: fc.boolean(),
      NULL: fc.constant(true),
      SS: fc.array(text, { minLength: 1 }),
      NS: fc.array(number, { minLength: 1 }),
      BS: fc.array(base64, { minLength: 1 }),
      L: fc.array(tie("value"), { maxLength: 3 }),
      M: tie("attributes"),
    }).map(([type, content]) => content.map((value) => ({ [type]: value }))),
  ),
}));

test("a page of any types decodes as lib-dynamodb decodes it", async () => {
  const client = server.client();
  const document = DynamoDBDocumentClient.from(server.client());
  const property = fc.asyncProperty(fc.array(attributes, { maxLength: 8 }), async (Items) => {
    answer = () => ({ body: { Items } });
    const ours = (await queryPage(client, input)).Items.map((item) => decodeItem(item));
    expect(ours).toEqual((await document.send(new DocumentQuery(input))).Items);
  });
  await fc.assert(property, { numRuns: 60 });
});

test("the user's middleware sees, at every step, what it sees of the SDK's own Query", async () => {
  answer = () => ({ body: page });
  const client = server.client();
  const seen = [];
  for (const step of ["initialize", "serialize", "build", "finalizeRequest", "deserialize"]) {
    const watch =
      (next, { commandName }) =>
      async (args) => {
        const result = await next(args);
        const { $metadata, ...output } = result.output;
        seen.push({ step, commandName, output: structuredClone(output), status: $metadata.httpStatusCode });
        return result;
      };
    client.middlewareStack.add(watch, { step, priority: "high" });
  }
  await queryPage(client, input);
  const ours = seen.splice(0);
  await client.send(new QueryCommand(input));
  expect(ours).toEqual(seen);
  expect(ours[0].output.LastEvaluatedKey.pk.B).toEqual(new Uint8Array([0, 255]));
});

test("middleware that reads the raw body gets the real one, and middleware that changes the output is obeyed", async () => {
  answer = () => ({ body: page });
  const client = server.client();
  let rawBody;
  const readBody = (next) => async (args) => {
    const result = await next(args);
    result.response.body = Buffer.concat(await result.response.body.toArray());
    rawBody = result.response.body.toString();
    return result;
  };
  const redact = (next) => async (args) => {
    const result = await next(args);
    return { ...result, output: { ...result.output, Items: result.output.Items.map(({ pk }) => ({ pk })) } };
  };
  client.middlewareStack.add(readBody, { step: "deserialize", priority: "low" });
  client.middlewareStack.add(redact, { step: "initialize" });
  expect((await queryPage(client, input)).Items).toEqual([{ pk: { B: new Uint8Array([0, 255]) } }]);
  expect(JSON.parse(rawBody)).toEqual(page);
});

test("with cacheMiddleware, our queries and the user's own all give their items, and theirs stay on the SDK's path", async () => {
  answer = () => ({ body: { ...page, Unmodelled: 1 } });
  const client = server.client({ cacheMiddleware: true });
  const [ours, theirs] = [() => queryPage(client, input), () => client.send(new QueryCommand(input))];
  const outputs = [await ours(), await theirs(), await ours(), await theirs()];
  expect(outputs.map(({ Items }) => Items.length)).toEqual([1, 1, 1, 1]);
  expect(outputs.map((output) => "Unmodelled" in output)).toEqual([true, false, true, false]);
});

test("a command that a wrapper sends twice gives its items both times", async () => {
  answer = () => ({ body: page });
  const client = server.client();
  const twice = { send: (command) => client.send(command).then(() => client.send(command)) };
  expect((await queryPage(twice, input)).Items).toHaveLength(1);
});

test("the SDK retries a server error and a body that is cut short", async () => {
  const cut = (response) => {
    response.writeHead(200, { "content-length": 1000 }).write('{"Items":[', () => response.destroy());
  };
  const replies = [() => failure("InternalServerError", 500), cut, () => ({ body: page })];
  answer = (_, response) => replies.shift()(response);
  const { Items, $metadata } = await queryPage(server.client(), input);
  expect([Items.length, $metadata.attempts]).toEqual([1, 3]);
});

test.each([
  [failure("ResourceNotFoundException"), "ResourceNotFoundException"],
  [{ body: "<html>" }, "SyntaxError"],
])("the reply %j raises the SDK's own error", async (reply, name) => {
  answer = () => reply;
  await expect(queryPage(server.client(), input)).rejects.toMatchObject({ name, $metadata: {} });
});
