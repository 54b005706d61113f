import { IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import {
  type AttributeValue,
  QueryCommand,
  type QueryCommandInput,
  type QueryCommandOutput,
} from "@aws-sdk/client-dynamodb";
import type { RawItem } from "./decode";
import { isThrottle } from "./errors";
import { type DynamoClient, send, unretriedCommands } from "./send";

interface Reply {
  statusCode: number;
  body: unknown;
}

type Handler = (args: never) => Promise<{ response: unknown; output?: object }>;

const EMPTY_BODY = Buffer.from("{}");
const parsedBodies = new WeakMap<Reply, QueryCommandOutput>();

/** A new buffer for each page would leave tens of megabytes that wait for the collector. */
let scratch = Buffer.alloc(0);

/** Copied out of Node's shared pool, as the SDK's are. */
function bytesOf(base64: unknown): Uint8Array {
  return new Uint8Array(Buffer.from(base64 as string, "base64"));
}

/** The one difference between a value on the wire and the SDK's: binary travels as base64. */
export function reviveBinary(values: RawItem | AttributeValue[]): void {
  for (const name in values) {
    const value = (values as RawItem)[name] as AttributeValue;
    if (value.S !== undefined || value.N !== undefined) continue;
    if (value.B !== undefined) value.B = bytesOf(value.B);
    else if (value.BS) value.BS = value.BS.map(bytesOf);
    else if (value.M ?? value.L) reviveBinary(value.M ?? value.L);
  }
}

/** Joins and empties `chunks`. The result is good only until the next call, which is why parsing must follow at once. */
function join(chunks: Buffer[]): Buffer {
  const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  if (scratch.length < length) scratch = Buffer.allocUnsafeSlow(Math.ceil(length * 1.25));
  let offset = 0;
  for (const chunk of chunks.splice(0)) offset += chunk.copy(scratch, offset);
  return scratch.subarray(0, length);
}

function parsePage(body: Buffer): QueryCommandOutput {
  const page: QueryCommandOutput = JSON.parse(body.toString());
  for (const item of page.Items ?? []) reviveBinary(item);
  reviveBinary(page.LastEvaluatedKey ?? {});
  return page;
}

/** Just inside the SDK's deserializer: parses a good reply, and leaves the SDK an empty one to walk. */
function takeBody(next: Handler): Handler {
  return async (args) => {
    const result = await next(args);
    const reply = result.response as Reply;
    // Errors, and bodies that another request handler or the user's middleware made, are the SDK's to read.
    if (reply.statusCode !== 200 || !(reply.body instanceof IncomingMessage)) return result;
    const chunks: Buffer[] = [];
    await finished(reply.body.on("data", (chunk) => chunks.push(chunk)).resume());
    const body = join(chunks);
    try {
      parsedBodies.set(reply, parsePage(body));
      reply.body = EMPTY_BODY;
    } catch {
      // The SDK meets the same fault, and raises its own error for it.
      reply.body = Buffer.from(body);
    }
    return result;
  };
}

/** Just outside the deserializer: fills the output in, so that all other middleware sees what it always does. */
function fillOutput(next: Handler): Handler {
  return async (args) => {
    const result = await next(args);
    Object.assign(result.output as object, parsedBodies.get(result.response as Reply));
    parsedBodies.delete(result.response as Reply);
    return result;
  };
}

/** A class of its own, since `cacheMiddleware` keeps one stack for each class and would share ours with the user's. */
class PageQuery extends QueryCommand {
  constructor(input: QueryCommandInput) {
    super(input);
    const toMiddleware = "deserializerMiddleware";
    this.middlewareStack.addRelativeTo(takeBody as never, { relation: "after", toMiddleware });
    this.middlewareStack.addRelativeTo(fillOutput as never, { relation: "before", toMiddleware });
  }
}

/** Gives what `client.send(new QueryCommand(input))` gives, without the SDK's walk over every value. */
export function queryPage(
  client: DynamoClient,
  input: QueryCommandInput,
  signal?: AbortSignal,
): Promise<QueryCommandOutput> {
  return send(client, new PageQuery(input), signal);
}

const unretriedIfThrottled = /* @__PURE__ */ unretriedCommands(isThrottle);

/** The same for a caller that paces itself: a throttle is thrown at once, where the SDK would sleep for up to a second. */
export function queryPageOrThrottle(
  client: DynamoClient,
  input: QueryCommandInput,
  signal?: AbortSignal,
): Promise<QueryCommandOutput> {
  return send(client, new (unretriedIfThrottled(PageQuery))(input), signal);
}
