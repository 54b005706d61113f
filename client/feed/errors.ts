import { TablekeeperError } from "../core/errors";

/** A feed has been reconfigured as often as an hour allows. Nothing changed. */
export class RateLimitError extends TablekeeperError {
  override name = "RateLimitError";

  constructor(
    what: string,
    perHour: number,
    readonly retryAfterSeconds: number,
  ) {
    super(
      `The inputs of ${what} were changed ${perHour} times in the last hour. Try again in ${retryAfterSeconds} s, ` +
        "change several at once with setInputs, or raise reconfigurationsPerHour.",
    );
  }
}
