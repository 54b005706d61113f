import { defineConfig } from "vitest/config";
import { DeploysFirst } from "./test/support/deploys-first.mts";

const everywhere = { AWS_EC2_METADATA_DISABLED: "true", AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" };

/** Nothing that a test starts can reach an account: dummy keys, a closed loopback port, no metadata service. */
const offline = {
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  ...everywhere,
};

const local = {
  isolate: false,
  setupFiles: ["test/support/seed.ts", "test/support/fresh-state.ts"],
  env: offline,
  // A shared process keeps each file's copies of the modules.
  execArgv: ["--max-old-space-size=8192"],
  testTimeout: 60_000,
  hookTimeout: 60_000,
};

/** Nearly every case in these runs a whole command, program or simulated incident, which takes seconds. */
const COMMANDS = [
  "test/cli/{audit,drill,plan}.test.ts",
  "test/aws/tests/*.test.ts",
  "test/plan/program.test.ts",
  "test/undo/command.test.ts",
  "test/examples.test.ts",
  "test/drills/drills.test.ts",
  "test/paging/field-cases.test.ts",
  "test/audit/paging/paging.test.ts",
  "test/remediation/faults.test.ts",
  "test/components/destinations.test.ts",
  "test/package/examples-compile.test.ts",
];

/** These make every timer fire at once. In a shared process, earlier files' clients would then poll their control tables without pause. */
const WITHOUT_TIMERS = ["test/client/faults/{every-order,outcomes,idempotency-keys}.test.ts"];

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: DeploysFirst },
    projects: [
      {
        test: {
          ...local,
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/e2e/**", "test/browser/**", ...COMMANDS, ...WITHOUT_TIMERS],
        },
      },
      { test: { ...local, name: "unit-alone", include: WITHOUT_TIMERS, isolate: true } },
      { test: { ...local, name: "commands", include: COMMANDS } },
      { test: { name: "browser", include: ["test/browser/**/*.test.ts"], env: offline, testTimeout: 120_000 } },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: ["test/e2e/support/emulator.ts"],
          setupFiles: ["test/support/seed.ts"],
          env: everywhere,
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
    ],
  },
});
