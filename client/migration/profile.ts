import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import type { KeyType } from "../../model/spec";
import type { KeyValue } from "../core/keys";
import { canonicalNumber, decodeNumber } from "../core/numbers";

/** A partition key value as text, the same for every way of writing it. Binary is base64. */
export type Profile = string;

export function profileOf({ S, N, B }: AttributeValue): Profile {
  if (N !== undefined) return String(decodeNumber(canonicalNumber(N)));
  return S ?? Buffer.from(B ?? []).toString("base64");
}

export function keyValueOf(profile: Profile, type: KeyType): KeyValue {
  if (type === "string") return profile;
  return type === "number" ? decodeNumber(profile) : Buffer.from(profile, "base64");
}
