import * as z from "zod";
import type { KeeperSpec } from "../model/spec";
import { keeperAlarmSettings } from "./alarm-settings";
import type { Drift, None } from "./drift";
import { asFlag, choice, field, flag, section, whole } from "./fields";
import { notify } from "./notify";
import { tags } from "./tags";

const RETENTION_DAYS = [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653];

const mode = choice(["full", "off"]);

export const keeperFields = {
  // Some YAML readers turn an unquoted `off` into false.
  monitoring: z.preprocess((value) => (asFlag(value) === false ? "off" : value), mode).default("full"),
  notify: notify.prefault({}),
  remediation: section({ dryRun: flag().default(false), leaseMinutes: whole(15, 1440).default(60) }).prefault({}),
  alarms: keeperAlarmSettings.prefault({}),
  logRetentionDays: field<number>(
    `a number of days that CloudWatch Logs offers: ${RETENTION_DAYS.join(", ")}`,
    (value) => RETENTION_DAYS.includes(value as number),
    (value) => whole(1, 3653).safeParse(value).data ?? value,
  ).default(30),
  tags: tags.default({}),
};

export const keeperSchema = section(keeperFields);

export type KeeperSchemaDrift = None<Drift<KeeperSpec, z.output<typeof keeperSchema>>>;
