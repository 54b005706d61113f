import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "../support/plan";

const FIRES = "paging/what-fires.ts";
const TOLD = "paging/who-is-told.ts";

/** Each rule of paging, and how to take it out of the source: the file, the text, and what replaces it. */
export const RULES = {
  "level 1 by the hour": [FIRES, "share: 0.0144", "share: 9"],
  "level 1 by six hours": [FIRES, "share: 0.006", "share: 9"],
  "level 2": [FIRES, "[1, 2, 3] as const", "[1, 3] as const"],
  "level 3": [FIRES, "[1, 2, 3] as const", "[1, 2] as const"],
  "ten bad requests": [FIRES, "FEWEST_BAD_REQUESTS = 10", "FEWEST_BAD_REQUESTS = 0"],
  "no page for one short period of errors": [FIRES, "LONGEST_BLIP_MINUTES = 3", "LONGEST_BLIP_MINUTES = 0"],
  "tickets under the levels": [FIRES, "return last && firingAt", "return undefined && firingAt"],
  "the items of a batch": ["paging/shares.ts", "mostItemsOf(operation)", "1"],
  "a share for each index": ["observe/request-counts.ts", 'isThrottling && side === "read"', "false"],
  "a due level waits for its page": [
    TOLD,
    "if (!record.due) return record;",
    "if (!record.due || !sight.alerts.some((one) => alertId(one) === alertId(record) && one.firedMs > nowMs - 4 * MINUTE_MS)) return { ...record, due: undefined };",
  ],
  "six minutes between pages": [TOLD, "nowMs - pagedAtMs >= SPACING_MS", "true"],
  "a level is forgotten": [TOLD, "firedMs - lastMs > FORGET_MS", "false"],
  "forgotten requests stop counting": [TOLD, ", forgottenMs: record.firedMs[0]", ""],
  "a higher level soon after is an update": [TOLD, '? "update" : "page"', '? "page" : "page"'],
  "a sixth table joins the page": [TOLD, "CROWD = 5", "CROWD = 500"],
  "due again after 30 minutes in a row": [TOLD, "LONG_RUN_MS = 30", "LONG_RUN_MS = 3000"],
  "a reminder after four hours": [TOLD, "REMINDER_MS = 4", "REMINDER_MS = 400"],
  "a mute holds pages back": [TOLD, "if (sight.isMuted(record))", "if (false)"],
  "a reminder after a mute": [TOLD, "remindAtMs: 0 }", "}"],
  "a raise is waited for": [TOLD, "&& sight.isBeingCured(record)) record.waitedAtMs", "&& false) record.waitedAtMs"],
  "only once in six hours": [
    TOLD,
    "(record.waitedAtMs ?? 0) >= RAISE_WAITS_APART_MS",
    "(record.waitedAtMs ?? 0) >= 6 * MINUTE_MS",
  ],
  "five quiet minutes": [TOLD, "QUIET_MS = 5 * MINUTE_MS", "QUIET_MS = MINUTE_MS"],
  "a quiet hour after a return": [TOLD, "record.hasRecovered ? FORGET_MS : QUIET_MS", "QUIET_MS"],
  "a recovery needs a successful call": ["examine.ts", "successMs > lastMs ?", "true ?"],
  "a page stays open for five minutes": [TOLD, "(record.told?.atMs ?? 0) < QUIET_MS", "(record.told?.atMs ?? 0) < 0"],
  "a ticket hides no raise": ["paging/sights.ts", "level: 2 })", "level: 1 })"],
  "a page is closed": [TOLD, "if (closes[0])", "if (false)"],
};

export function sourceWithout(rule) {
  const [file, text, replacement] = RULES[rule];
  const path = join(ROOT, "remediation", file);
  const source = readFileSync(path, "utf8");
  if (!source.includes(text)) throw new Error(`${path} no longer has: ${text}`);
  return { path, contents: source.replace(text, replacement) };
}

/** The remediation responder, built from source with one rule taken out. */
export async function responderWithout(rule) {
  const { path, contents } = sourceWithout(rule);
  const folder = mkdtempSync(join(tmpdir(), "tablekeeper-"));
  try {
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
    const load = (loaded) => (loaded.path === path ? { contents, loader: "ts" as const } : undefined);
    await build({
      entryPoints: [join(ROOT, "tools", "drills", "responders.ts")],
      outfile: join(folder, "responders.js"),
      ...{ bundle: true, platform: "node", packages: "external" },
      plugins: [{ name: "mutation", setup: (builder) => builder.onLoad({ filter: /remediation/ }, load) }],
    });
    return createRequire(__filename)(join(folder, "responders.js")).remediation;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
