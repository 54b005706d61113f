import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ROOT } from "../support/plan";
import { run, succeed } from "./support/stack";

/** Those of `pulumi new aws-typescript`, which checks every library's types and has no `esModuleInterop`. */
const TEMPLATE_OPTIONS = {
  strict: true,
  target: "es2020",
  module: "commonjs",
  moduleResolution: "node",
  experimentalDecorators: true,
  noFallthroughCasesInSwitch: true,
  noImplicitReturns: true,
};

it("compiles the examples against the built types, with the options of Pulumi's template", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "tablekeeper-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const installed = join(cwd, "node_modules", "tablekeeper");
  const tsc = (...args) => run(process.execPath, [require.resolve("typescript/bin/tsc"), ...args], { cwd });
  mkdirSync(installed, { recursive: true });
  cpSync(join(ROOT, "package.json"), join(installed, "package.json"));
  await succeed(tsc("-p", join(ROOT, "tsconfig.types.json"), "--outDir", join(installed, "dist")));
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
  }

  for (const name of ["first-table", "service", "watch"]) {
    cpSync(join(ROOT, "examples", name), join(cwd, name), { recursive: true });
  }
  const compilerOptions = { ...TEMPLATE_OPTIONS, types: ["node"], noEmit: true };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(await tsc()).toMatchObject({ ok: true, output: "" });
});
