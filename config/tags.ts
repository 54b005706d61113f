import type * as z from "zod";
import type { InputText } from "../model/spec";
import { field, isDeferred, named } from "./fields";

const tagValue = field<InputText>(
  "text of up to 256 letters, digits, spaces or _ . : / = + - @",
  (value) => isDeferred(value) || (typeof value === "string" && /^[\p{L}\p{N}\p{Zs}_.:/=+@-]{0,256}$/u.test(value)),
  (value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value),
);

/** AWS allows 50 tags, and one is ours. */
export const MAX_TAGS = 49;

export const tags: z.ZodType<Record<string, InputText>> = named(
  "tag",
  {
    pattern: /^(?!aws:|tablekeeper:)[\p{L}\p{N}\p{Zs}_.:/=+@-]{1,128}$/iu,
    says: "1 to 128 letters, digits, spaces or _ . : / = + - @, not starting with aws: or tablekeeper:",
    max: MAX_TAGS,
  },
  tagValue,
);
