import type { $Command, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { InvalidInputError } from "./errors";

/** Your own `DynamoDBClient`, with its credentials, retries and middleware. */
export type DynamoClient = Pick<DynamoDBClient, "send">;

/** An SDK command, reduced to what tells the type of its output. */
interface Command<Output> {
  resolveMiddleware(stack: never, configuration: never, options: never): (args: never) => Promise<{ output: Output }>;
}

type CommandClass<Input, Output> = new (input: Input) => Command<Output>;
type Handler = (args: never) => Promise<unknown>;

/** Settles as `work` does, or rejects when the signal aborts: the SDK does not wake from its pause before a retry. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Every call that the client makes to DynamoDB goes through here. */
export async function send<Output>(
  client: DynamoClient,
  command: Command<Output>,
  signal?: AbortSignal,
): Promise<Output> {
  signal?.throwIfAborted();
  try {
    // Any option to `send` empties the client's middleware cache, so none is given without need.
    return await abortable(client.send(command as never, signal && { abortSignal: signal }) as Promise<Output>, signal);
  } catch (error) {
    if (!/serializerMiddleware is not found/.test(String(error))) throw error;
    throw new InvalidInputError(
      "client",
      "is from an older copy of @aws-sdk/client-dynamodb than the one that tablekeeper loads. " +
        "Upgrade it to 3.940 or later, or keep one copy (npm dedupe).",
    );
  }
}

/** Carries an error past the SDK's retry middleware, which knows neither this class nor what it holds. */
class Unretried extends Error {
  constructor(readonly failure: unknown) {
    super("The request was not retried.");
  }
}

/**
 * Gives, for a class of command, a subclass that the SDK does not retry after the errors that `stops` picks. The
 * user's outer middleware still sees the SDK's own error. It is a class because `cacheMiddleware` keeps one stack for each.
 */
export function unretriedCommands(
  stops: (error: unknown) => boolean,
): <Input, Output>(base: CommandClass<Input, Output>) => CommandClass<Input, Output> {
  const made = new Map<unknown, unknown>();
  const rethrowing =
    (replace: (error: unknown) => unknown) =>
    (next: Handler) =>
    (args: never): Promise<unknown> =>
      next(args).catch((error) => Promise.reject(replace(error)));
  const hide = rethrowing((error) => (stops(error) ? new Unretried(error) : error));
  const reveal = rethrowing((error) => (error instanceof Unretried ? error.failure : error));
  return <Input, Output>(base: CommandClass<Input, Output>): CommandClass<Input, Output> => {
    if (!made.has(base)) {
      class Subclass extends base {
        constructor(input: Input) {
          super(input);
          const { middlewareStack } = this as unknown as $Command<never, never, never>;
          middlewareStack.add(hide as never, { step: "deserialize", priority: "high" });
          middlewareStack.add(reveal as never, { step: "build", priority: "low" });
        }
      }
      made.set(base, Object.defineProperty(Subclass, "name", { value: base.name }));
    }
    return made.get(base) as CommandClass<Input, Output>;
  };
}

interface Failure {
  name?: string;
  code?: string;
  message?: string;
  syscall?: string;
  $metadata?: { httpStatusCode?: number };
  $response?: { statusCode?: number };
}

/** The errors after which a write may have been applied. Only those of a request that went out are in here. */
const unanswered = new WeakSet<object>();

function noteIfUnanswered(error: unknown): boolean {
  const { code, message = "", syscall, $metadata, $response } = error as Failure;
  const status = $metadata?.httpStatusCode ?? $response?.statusCode ?? 0;
  const neverArrived =
    ["connect", "getaddrinfo", "write"].includes(syscall ?? "") ||
    code === "ECONNREFUSED" ||
    /establish a connection/.test(message);
  if (neverArrived || (status >= 400 && status < 500)) return false;
  unanswered.add(error as object);
  return true;
}

const unresent = /* @__PURE__ */ unretriedCommands(noteIfUnanswered);

/** A write went out, and no answer says whether it was applied. */
export class NoAnswer extends Error {
  /** False if the connection broke or the server answered. After a timeout the request may still be on its way. */
  readonly mayStillLand: boolean;

  constructor(cause: unknown) {
    super("The write got no answer.", { cause });
    const { code, $metadata } = (cause ?? {}) as Failure;
    const status = $metadata?.httpStatusCode;
    this.mayStillLand = status === undefined ? code !== "ECONNRESET" && code !== "EPIPE" : status === 504;
  }
}

/** Sends a write that the SDK retries only where it cannot have been applied. Where it can, this throws `NoAnswer`. */
export async function sendOnce<Input, Output>(
  client: DynamoClient,
  base: CommandClass<Input, Output>,
  input: NoInfer<Input>,
  signal?: AbortSignal,
): Promise<Output> {
  signal?.throwIfAborted();
  try {
    return await send(client, new (unresent(base))(input), signal);
  } catch (error) {
    throw unanswered.has(error as object) || (signal?.aborted && error === signal.reason) ? new NoAnswer(error) : error;
  }
}
