import * as z from "zod";
import type { InputText } from "../model/spec";
import { field, isDeferred, named } from "./fields";

const tagText = field<InputText>(
  "text of up to 256 letters, digits, spaces or _ . : / = + - @",
  (value) => isDeferred(value) || (typeof value === "string" && /^[\p{L}\p{N}\p{Zs}_.:/=+@-]{0,256}$/u.test(value)),
  (value) => (typeof value === "boolean" || typeof value === "number" ? String(value) : value),
);

/** By the time a number is seen here, YAML has turned 0042 into 34 and 1.10 into 1.1, and nothing tells which. */
const tagValue = z.preprocess((value, context) => {
  if (typeof value === "number") {
    context.addIssue(
      `was read as the number ${value}, which may not be what was typed. A tag is text: put it in quotes.`,
    );
  }
  return value;
}, tagText);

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
