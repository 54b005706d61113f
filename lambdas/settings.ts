import { SETTINGS_VARIABLE } from "../model/lambda-settings";

/** A function's settings, as the deploy wrote them into its environment. */
export function readSettings<Settings>(environment: NodeJS.ProcessEnv = process.env): Settings {
  try {
    return JSON.parse(environment[SETTINGS_VARIABLE] ?? "");
  } catch (cause) {
    throw new Error(`${SETTINGS_VARIABLE} is missing or is not JSON. Run pulumi up --refresh to restore it.`, {
      cause,
    });
  }
}
