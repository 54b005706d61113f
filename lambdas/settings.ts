import { type FunctionSettings, SETTINGS_VARIABLE } from "../model/lambda-settings";

/** A function's settings, as the deploy wrote them into its environment. */
export function readSettings<Name extends keyof FunctionSettings>(name: Name): FunctionSettings[Name] {
  try {
    return JSON.parse(process.env[SETTINGS_VARIABLE] ?? "");
  } catch (cause) {
    const place = `The ${name} function's ${SETTINGS_VARIABLE}`;
    throw new Error(`${place} is missing or is not JSON. Run pulumi up --refresh to restore it.`, { cause });
  }
}

/** For every SDK client. By default the SDK waits for ever, and one silent endpoint would use up the invocation. */
export const SDK_CONFIG = {
  maxAttempts: 3,
  requestHandler: { connectionTimeout: 1000, requestTimeout: 4000, throwOnRequestTimeout: true },
};
