import { once } from "node:events";
import { Agent, request } from "node:http";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient, paginateQuery } from "@aws-sdk/lib-dynamodb";
import { profileOf, SIZES } from "./profiles";

const TableName = "progress";

/** The built package, as users load it, with its defaults: metrics go to the log. */
function collection(endpoint, options = {}) {
  const { Collection } = require("../../dist/client");
  const keys = { partitionKey: "profileId", sortKey: "sk", id: "contentId", ttl: "expiresAt" };
  const settings = { client: new DynamoDBClient({ endpoint }), table: TableName, ...keys, ...options };
  const [paced, unpaced] = [new Collection(settings), new Collection({ ...settings, readUnitsPerSecond: 1e9 })];
  // The largest profile is seven seconds of a partition's allowance, and would measure nothing but the pace.
  const suited = (profileId) => (profileId === profileOf(SIZES.at(-1)) ? unpaced : paced);
  return {
    readAll: (profileId, readOptions) => suited(profileId).readAll(profileId, readOptions),
    iterate: (profileId) => suited(profileId).iterate(profileId),
  };
}

async function paginate(client, condition, values, ConsistentRead) {
  const input = { TableName, KeyConditionExpression: condition, ExpressionAttributeValues: values, ConsistentRead };
  const items = [];
  for await (const page of paginateQuery({ client }, input)) items.push(...page.Items);
  return items;
}

const documentClient = (endpoint) => DynamoDBDocumentClient.from(new DynamoDBClient({ endpoint }));

/** Each makes a function that reads one whole profile and gives the number of its entries. */
export const READERS = {
  tablekeeper(endpoint) {
    const progress = collection(endpoint);
    return async (profileId, consistent) => (await progress.readAll(profileId, { consistent })).items.length;
  },

  "tablekeeper, size unknown"(endpoint) {
    const progress = collection(endpoint, { rememberedSizes: 0 });
    return async (profileId, consistent) => (await progress.readAll(profileId, { consistent })).items.length;
  },

  "tablekeeper, one segment"(endpoint) {
    const progress = collection(endpoint, { rememberedSizes: 0, segments: 1 });
    return async (profileId, consistent) => (await progress.readAll(profileId, { consistent })).items.length;
  },

  "tablekeeper's iterator"(endpoint) {
    const progress = collection(endpoint);
    return async (profileId) => {
      let count = 0;
      for await (const _ of progress.iterate(profileId)) count += 1;
      return count;
    };
  },

  "four fixed segments"(endpoint) {
    const client = documentClient(endpoint);
    const segments = [
      ["0", "3"],
      ["4", "7"],
      ["8", "b"],
      ["c", "f"],
    ];
    return async (profileId) => {
      const read = ([from, to]) =>
        paginate(client, "profileId = :p AND sk BETWEEN :from AND :to", {
          ":p": profileId,
          ":from": from,
          ":to": `${to}~`,
        });
      return [].concat(...(await Promise.all(segments.map(read)))).length;
    };
  },

  "lib-dynamodb's paginator"(endpoint) {
    const client = documentClient(endpoint);
    return async (profileId, consistent) =>
      (await paginate(client, "profileId = :p", { ":p": profileId }, consistent)).length;
  },

  ElectroDB(endpoint) {
    const { Entity } = require("electrodb");
    const typed = (type, names) => Object.fromEntries(names.map((name) => [name, { type }]));
    const attributes = {
      ...typed("string", ["profileId", "sk", "contentId", "provider", "title", "artwork"]),
      ...typed("number", ["position", "duration", "updatedAt", "expiresAt"]),
      ...typed("boolean", ["finished"]),
    };
    const key = (field) => ({ field, composite: [field], casing: "none" });
    const indexes = { byProfile: { pk: key("profileId"), sk: key("sk") } };
    const model = { entity: "progress", version: "1", service: "media" };
    const entity = new Entity({ model, attributes, indexes }, { client: documentClient(endpoint), table: TableName });
    return async (profileId) =>
      (await entity.query.byProfile({ profileId }).go({ pages: "all", ignoreOwnership: true })).data.length;
  },

  /** The floor for CPU: it signs nothing, and leaves the items in their typed form. */
  "http and JSON.parse"(endpoint) {
    const agent = new Agent({ keepAlive: true });
    return async (profileId) => {
      const query = { KeyConditionExpression: "profileId = :p", ExpressionAttributeValues: { ":p": { S: profileId } } };
      const items = [];
      let page;
      do {
        const body = JSON.stringify({ ...query, ExclusiveStartKey: page?.LastEvaluatedKey });
        const [response] = await once(request(endpoint, { method: "POST", agent }).end(body), "response");
        const chunks = [];
        await once(
          response.on("data", (chunk) => chunks.push(chunk)),
          "end",
        );
        page = JSON.parse(Buffer.concat(chunks).toString());
        items.push(...page.Items);
      } while (page.LastEvaluatedKey);
      return items.length;
    };
  },
};
