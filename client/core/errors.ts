/** The base of every error that the client raises itself. Errors from the AWS SDK pass through as they are. */
export class TablekeeperError extends Error {
  override name = "TablekeeperError";
}

/** An option, key or value was refused before any request was sent. */
export class InvalidInputError extends TablekeeperError {
  override name = "InvalidInputError";

  /** The option or attribute at fault, such as `tags[2]`. */
  readonly path: string;

  constructor(path: string, problem: string) {
    super(`${path} ${problem}`);
    this.path = path;
  }
}

const THROTTLES = new Set(["ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded"]);

export function isThrottle(error: unknown): boolean {
  return THROTTLES.has((error as Error | undefined)?.name ?? "");
}

export function isFailedCondition(error: unknown): boolean {
  return (error as Error | undefined)?.name === "ConditionalCheckFailedException";
}
