import { createHash } from "node:crypto";

/** What sets one Keeper apart from every other in an account. */
export interface KeeperIdentity {
  project: string;
  stack: string;
  name: string;
}

/** The tag that marks a resource as one Keeper's. Its value is `keeperId`. */
export const KEEPER_TAG = "tablekeeper:keeper";

const ALARM_PREFIX_LENGTH = 80;
const ALARM_NAME_LENGTH = 255;

export function digest(parts: readonly string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 8);
}

/** Joins parts with "/", which no part contains. A result that is too long keeps both its ends around a digest. */
function fitPath(parts: readonly string[], maxLength: number): string {
  const path = parts.join("/");
  if (path.length <= maxLength) return path;
  const kept = Math.floor((maxLength - 10) / 2);
  return `${path.slice(0, kept)}:${digest(parts)}:${path.slice(-kept)}`;
}

/**
 * A name of letters, digits, _ and -, legal for a function, role, topic, queue, rule, table or dashboard.
 * The digest keeps names distinct after dots are replaced and the front is cut short.
 */
export function resourceName(keeper: KeeperIdentity, parts: readonly string[], maxLength = 64): string {
  const all = [keeper.project, keeper.stack, keeper.name, ...parts];
  const readable = all.join("-").replace(/[^\w-]/g, "_");
  const room = maxLength - 9;
  const tail = Math.floor(room / 2);
  const cut = readable.length > room ? `${readable.slice(0, room - tail - 1)}-${readable.slice(-tail)}` : readable;
  return `${cut}-${digest(all)}`;
}

export function keeperId(keeper: KeeperIdentity): string {
  return fitPath([keeper.project, keeper.stack, keeper.name], ALARM_PREFIX_LENGTH);
}

/** The start of the name of each of a Keeper's alarms, and of no other Keeper's. */
export function alarmPrefix(keeper: KeeperIdentity): string {
  return `${keeperId(keeper)}/`;
}

export function alarmName(keeper: KeeperIdentity, parts: readonly string[]): string {
  const prefix = alarmPrefix(keeper);
  return prefix + fitPath(parts, ALARM_NAME_LENGTH - prefix.length);
}

export function defaultTableName({ project, stack }: Omit<KeeperIdentity, "name">, key: string): string {
  return `${project}-${stack}-${key}`;
}

export function controlTableName(keeper: KeeperIdentity): string {
  return resourceName(keeper, ["control"]);
}

export function tableDashboardName(keeper: KeeperIdentity, key: string): string {
  return resourceName(keeper, ["table", key], 255);
}

/** `page` counts from 1. A large Keeper's overview has several. */
export function overviewDashboardName(keeper: KeeperIdentity, page = 1): string {
  return resourceName(keeper, page === 1 ? ["overview"] : ["overview", String(page)], 255);
}
