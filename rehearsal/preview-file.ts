import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { PlannedResource } from "../plan/planned-resource";
import { previewPage } from "./preview";
import type { Recording } from "./recording";

/** Writes the preview page, and returns its full path. */
export function writePreview(file: string, resources: PlannedResource[], recordings: Recording[]): string {
  const path = resolve(file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, previewPage(resources, recordings));
  return path;
}
