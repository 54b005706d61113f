import { execFileSync } from "node:child_process";
import { lstatSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { devDependencies } from "../../package.json";

// Installs the packed package into an application, and weighs it there beside lib-dynamodb.
// The argument is a packed file to weigh in its place, such as another release's.

const STARTS = 21;
const CLIENT = 'import { DynamoDBClient } from "@aws-sdk/client-dynamodb";';
const HANDLERS = {
  "lib-dynamodb": `${CLIENT} import { DynamoDBDocumentClient, paginateQuery, PutCommand, UpdateCommand } from "@aws-sdk/lib-dynamodb";
    const client = DynamoDBDocumentClient.from(new DynamoDBClient());
    export const handler = (e) => [client.send(new PutCommand(e)), client.send(new UpdateCommand(e)), paginateQuery({ client }, e)];`,
  tablekeeper: `${CLIENT} import { Collection } from "tablekeeper/client";
    const progress = new Collection({ client: new DynamoDBClient(), table: "t", partitionKey: "pk", sortKey: "sk", id: "id" });
    export const handler = (e) => [progress.put("k", e), progress.update("k", "a", e), progress.readAll("k")];`,
};

const cwd = mkdtempSync(join(tmpdir(), "tablekeeper-"));
const env = { ...process.env, NODE_NO_WARNINGS: "1" };
const run = (file, args, folder = cwd) =>
  execFileSync(file, args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
const install = (...names) => run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...names]);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const round = (value, digits = 2) => Number(value.toFixed(digits));

function installed() {
  const folder = join(cwd, "node_modules");
  const files = readdirSync(folder, { recursive: true }).map((file) => lstatSync(join(folder, file)));
  const megabytes = (sizeOf) => round(files.reduce((sum, file) => sum + sizeOf(file), 0) / 2 ** 20, 1);
  return {
    "MB in files": megabytes((file) => (file.isFile() ? file.size : 0)),
    "MB on disk": megabytes(({ blocks }) => 512 * blocks),
  };
}

/** CPU milliseconds for a new process to load each file. They take turns, so that a slow spell falls on all alike. */
function coldStarts(files) {
  const load = (file) => (file.endsWith(".mjs") ? `await import("./${file}")` : `require("./${file}")`);
  const script = (file) => `(async () => {
    const before = process.cpuUsage(); ${load(file)}; const { user, system } = process.cpuUsage(before);
    console.log(String((user + system) / 1000)) })()`;
  const turns = Array.from({ length: STARTS }, () => files.map((file) => Number(run("node", ["-e", script(file)]))));
  return files.map((_, i) => median(turns.map((turn) => turn[i])));
}

function compare(measure) {
  const [theirs, ours] = measure(Object.keys(HANDLERS));
  return { "lib-dynamodb": round(theirs, 1), tablekeeper: round(ours, 1), times: round(ours / theirs) };
}

function bundle(name, outfile, options) {
  buildSync({ entryPoints: [`${name}.mjs`], absWorkingDir: cwd, outfile, platform: "node", format: "cjs", ...options });
  return statSync(join(cwd, outfile)).size / 1000;
}

try {
  writeFileSync(join(cwd, "package.json"), "{}");
  const packed =
    process.argv[2] ?? join(cwd, run("npm", ["pack", "--pack-destination", cwd], ".").trim().split("\n").at(-1));
  install(resolve(packed), `@aws-sdk/client-dynamodb@${devDependencies["@aws-sdk/client-dynamodb"]}`);
  console.table({ "Installed with the SDK": installed() });
  install(`@aws-sdk/lib-dynamodb@${devDependencies["@aws-sdk/lib-dynamodb"]}`);
  for (const [name, source] of Object.entries(HANDLERS)) {
    writeFileSync(join(cwd, `${name}.mjs`), source);
    bundle(name, `${name}.cjs`);
  }
  const minified = { bundle: true, minify: true };
  console.table({
    "Bundle, kB": compare((names) => names.map((name) => bundle(name, `${name}.min.js`, minified))),
    "Bundle from the SDK's ES modules, kB": compare((names) =>
      names.map((name) => bundle(name, `${name}.es.js`, { ...minified, mainFields: ["module", "main"] })),
    ),
    "Cold start of the first bundle, ms": compare((names) => coldStarts(names.map((name) => `${name}.min.js`))),
    "Cold import, ms": compare((names) => coldStarts(names.map((name) => `${name}.mjs`))),
    "Cold require, ms": compare((names) => coldStarts(names.map((name) => `${name}.cjs`))),
  });
} finally {
  rmSync(cwd, { recursive: true });
}
