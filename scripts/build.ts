import { cpSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { buildSync } from "esbuild";
import tsconfig from "../tsconfig.json";

const sources = tsconfig.include
  .filter((folder) => !["index.ts", "scripts"].includes(folder))
  .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith(".ts"));
const handlers = sources.filter((file) => basename(file) === "handler.ts");

rmSync("dist/bundles", { recursive: true, force: true });

buildSync({
  entryPoints: sources.filter((file) => !handlers.includes(file)),
  outbase: ".",
  outdir: "dist",
  platform: "node",
  format: "cjs",
  target: "node20",
});

buildSync({
  entryPoints: handlers.map((file) => ({ in: file, out: join(basename(dirname(file)), "index") })),
  outdir: "dist/bundles",
  bundle: true,
  minify: true,
  platform: "node",
  format: "cjs",
  target: "node20",
  // The SDK's ES modules tree-shake, which takes a third off each bundle.
  mainFields: ["module", "main"],
});

cpSync("rehearsal/preview/assets", "dist/rehearsal/preview/assets", { recursive: true });
