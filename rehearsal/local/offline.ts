import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull } from "node:os";

/** The discard port, on which nothing listens. */
const NOWHERE = "http://127.0.0.1:9";

/** The AWS settings of a process that may reach `endpoint` and no account: no real keys, files or metadata service. */
export function offlineSettings(endpoint: string = NOWHERE): Record<string, string> {
  return {
    AWS_ACCESS_KEY_ID: "rehearsal",
    AWS_SECRET_ACCESS_KEY: "rehearsal",
    AWS_ENDPOINT_URL: endpoint,
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  };
}

/** Replaces every AWS setting but the region, which decides what a program plans. Child processes inherit this. */
export function goOffline(environment: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(environment)) {
    if (/^AWS_(?!(DEFAULT_)?REGION$)/i.test(name)) delete environment[name];
  }
  Object.assign(environment, offlineSettings());
}

/** Serves on a free loopback port for as long as `use` runs. */
export async function whileServing<T>(server: Server, use: (endpoint: string) => Promise<T>): Promise<T> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  }
}
