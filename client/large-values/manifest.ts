import type { RawItem } from "../core/decode";
import { CorruptValueError } from "../core/errors";
import { numberValue } from "../core/expression";
import { VERSION } from "../versions/claims";
import type { ValueType } from "./content";

export const MIN_PIECE_BYTES = 1024;

export type Placement =
  | { storage: "item"; data: Uint8Array }
  | { storage: "chunks"; version: string; chunks: number }
  | { storage: "s3"; version: string };

export interface Content {
  type: ValueType;
  encoding: "identity" | "gzip";
  /** The size and hex SHA-256 of the value itself, before any encoding. */
  bytes: number;
  sha256: string;
}

/** What a value's item says about it. */
export type Manifest = Content & Placement;

export function encodeManifest(manifest: Manifest): RawItem {
  const item: RawItem = {
    _tk_type: { S: manifest.type },
    _tk_encoding: { S: manifest.encoding },
    _tk_bytes: numberValue(manifest.bytes),
    _tk_sha256: { S: manifest.sha256 },
    _tk_storage: { S: manifest.storage },
  };
  if (manifest.storage === "item") {
    const isReadable = manifest.encoding === "identity" && manifest.type !== "bytes";
    return { ...item, _tk_data: isReadable ? { S: Buffer.from(manifest.data).toString() } : { B: manifest.data } };
  }
  if (manifest.storage === "chunks") item._tk_chunks = numberValue(manifest.chunks);
  return { ...item, [VERSION]: { S: manifest.version } };
}

export function decodeManifest(item: RawItem, what: string): Manifest {
  const need = <T>(name: string, value: T | undefined | false): T => {
    if (value !== undefined && value !== false) return value;
    throw new CorruptValueError(what, `its attribute ${name}`, "is missing, damaged or from a later release");
  };
  const oneOf = <const T extends string>(name: string, known: T[]): T =>
    need(
      name,
      known.find((word) => word === item[name]?.S),
    );
  const count = (name: string, max: number): number => {
    const value = Number(item[name]?.N);
    return need(name, Number.isInteger(value) && value >= 0 && value <= max && value);
  };
  const content = {
    type: oneOf("_tk_type", ["text", "bytes", "json"]),
    encoding: oneOf("_tk_encoding", ["identity", "gzip"]),
    bytes: count("_tk_bytes", Number.MAX_SAFE_INTEGER),
    sha256: need("_tk_sha256", item._tk_sha256?.S),
  };
  const storage = oneOf("_tk_storage", ["item", "chunks", "s3"]);
  if (storage === "item") {
    return { ...content, storage, data: item._tk_data?.B ?? Buffer.from(need("_tk_data", item._tk_data?.S)) };
  }
  const version = need(VERSION, item[VERSION]?.S);
  if (storage === "s3") return { ...content, storage, version };
  return { ...content, storage, version, chunks: count("_tk_chunks", Math.ceil(content.bytes / MIN_PIECE_BYTES)) };
}
