import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { split } from "shlex";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { blocksIn, brokenLinks } from "../support/doc-pages";
import { PAGER_DUTY_KEY, startPagers } from "../support/pagers";
import { ROOT } from "../support/plan";
import { newTable } from "./patterns/place";
import { describeTable, dynamodb, putMetric } from "./support/aws";
import { runNotifier, startLambdaService } from "./support/functions";
import { run, stackIn, succeed } from "./support/stack";

// Every install is of the last commit.
const scratch = mkdtempSync(join(tmpdir(), "tablekeeper-"));
const { version, devDependencies, peerDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const tarball = join(scratch, `tablekeeper-${version}.tgz`);
const peers = ["@pulumi/pulumi", "@pulumi/aws", "typescript", "@types/node"].map(
  (name) => `${name}@${devDependencies[name]}`,
);

const blocksOf = (page, wanted) =>
  blocksIn(readFileSync(join(ROOT, page), "utf8")).flatMap(({ language, code }) => (language === wanted ? code : []));

const TUTORIAL = "docs/start/tutorial.md";
/** The tutorial's commands that have yet to be run, and the folder that its reader is in. */
const reader = { commands: blocksOf(TUTORIAL, "sh").flatMap((code) => code.trim().split("\n")), cwd: scratch };

/** Takes the tutorial's next command, which must start with these words. */
function next(start) {
  const command = reader.commands.shift();
  expect(command?.slice(0, start.length)).toBe(start);
  return command;
}

/** Runs a command in the reader's shell. */
async function typed(command, env = {}) {
  if (!command.startsWith("cd ")) return succeed(run("sh", ["-c", command], { cwd: reader.cwd, env }));
  reader.cwd = resolve(reader.cwd, command.slice(3));
}

// Step 1 of the tutorial.
beforeAll(async () => {
  await typed(next("git clone").replace("REPOSITORY_URL", ROOT));
  await typed(next("cd"));
  // This checkout's own npm ci, of the same lock file, stands in.
  next("npm ci");
  symlinkSync(join(ROOT, "node_modules"), join(reader.cwd, "node_modules"));
  await typed(next("npm pack"));
  await typed(next("cd"));
});
afterAll(() => rmSync(scratch, { recursive: true }));

async function project(name, packages) {
  const cwd = join(scratch, name);
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ name, main: "index.ts" }));
  const inProject = (file, ...args) => succeed(run(file, args, { cwd }));
  await inProject("npm", "install", "--prefer-offline", ...packages);
  return { cwd, inProject };
}

async function exportedTypes(inProject, entry, name) {
  const required = await inProject("node", "-p", `typeof require("${entry}").${name}`);
  const imported = await inProject(
    "node",
    "--input-type=module",
    "-e",
    `import { ${name} } from "${entry}"; console.log(typeof ${name})`,
  );
  return [required.stdout.trim(), imported.stdout.trim()];
}

/** What `pulumi new aws-typescript` would download and install, with the versions that this package is tested with. */
async function templateProject(name, ...packages) {
  const made = await project(name, [...peers, ...packages]);
  writeFileSync(join(made.cwd, "Pulumi.yaml"), `name: ${name}\nruntime: nodejs\n`);
  const compilerOptions = {
    strict: true,
    target: "es2020",
    module: "commonjs",
    moduleResolution: "node",
    skipLibCheck: true,
  };
  writeFileSync(join(made.cwd, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["index.ts"] }));
  return made;
}

/** The resources in a stack's state, read from the backend's folder, which saves a command. */
function deployedUrns(projectName, stackName) {
  const stacks = join(fileURLToPath(process.env.PULUMI_BACKEND_URL), ".pulumi", "stacks");
  const { resources } = JSON.parse(readFileSync(join(stacks, projectName, `${stackName}.json`), "utf8")).checkpoint
    .latest;
  return resources.flatMap(({ type, urn }) => (type.startsWith("pulumi:providers:") ? [] : urn)).sort();
}

// Each command is the page's own. Flags are added only to answer its questions, to skip a wait or a preview, and for JSON.
it("takes a reader of the tutorial from the packed file to two tables and a test page, and back", async () => {
  await typed(next("mkdir"));
  await typed(next("cd"));
  // A template cannot be downloaded here, so its files and `pulumi stack init` stand in.
  const [, name, stackName] = /--name (\S+) --stack (\S+)/.exec(next("pulumi new aws-typescript"));
  const { cwd, inProject } = await templateProject(name);
  expect(cwd).toBe(reader.cwd);
  const installed = join(cwd, "node_modules", "tablekeeper");
  const stack = { ...(await stackIn(cwd, stackName)), project: name, installed };
  onTestFinished(() => stack.close());
  const pulumi = (command, ...flags) => succeed(stack.pulumi(...split(command).slice(1), ...flags));

  await typed(next("npm install"), { npm_config_prefer_offline: "true" });
  expect(await exportedTypes(inProject, "tablekeeper", "Keeper")).toEqual(["function", "function"]);
  expect(brokenLinks(installed)).toEqual([]);

  // A mock on loopback stands in for PagerDuty.
  const pagers = await startPagers();
  onTestFinished(() => pagers.close());
  const [program] = blocksOf(TUTORIAL, "ts");
  expect(program.match(/pagerDuty:/g)).toHaveLength(1);
  writeFileSync(join(cwd, "index.ts"), program.replace("pagerDuty:", `url: "${pagers.notify.pagerDuty.url}", $&`));
  await pulumi(next("pulumi config set"), PAGER_DUTY_KEY);

  const plan = JSON.parse((await typed(`${next("npx tablekeeper plan")} --json`)).stdout);
  const { stdout: outputs } = await pulumi(next("pulumi up"), "--yes", "--skip-preview");
  expect(deployedUrns(name, stackName)).toEqual(plan.resources.map(({ urn }) => urn).sort());
  const tables = ["shop-dev-orders", "shop-dev-sessions"];
  for (const table of tables) {
    expect(outputs).toContain(`"${table}"`);
    expect((await describeTable(table)).TableStatus).toBe("ACTIVE");
  }

  // The emulator makes no metrics, so those of the reader's ten minutes are put there.
  await putMetric("Tablekeeper", "RemediationHeartbeat", { Keeper: "shop/dev/main" }, [0], 1);
  for (const TableName of tables) {
    for (const side of ["Read", "Write"])
      await putMetric("AWS/DynamoDB", `Consumed${side}CapacityUnits`, { TableName }, [0], 1);
  }
  // Nor does it run a Lambda function. The installed bundles run in Node, with their deployed environments.
  const service = await startLambdaService(stack, "remediation", (calls) => runNotifier(stack, calls));
  onTestFinished(service.close);
  const doctor = await typed(`${next("npx tablekeeper doctor")} --page-seconds 0`, {
    AWS_ENDPOINT_URL_LAMBDA: service.endpoint,
  });
  expect(pagers.pagerDuty.woken).toEqual([expect.stringMatching(/^TEST \w{8}: nothing is wrong$/)]);
  expect(pagers.pagerDuty.open.size).toBe(0);
  const printed = doctor.stdout.replace(/(?<=-page-)\w{8}/g, "…").replace(/(?<=test )[\da-f]{8}\b/g, "1a2b3c4d");
  expect(printed.split("\n")).toEqual(expect.arrayContaining(blocksOf(TUTORIAL, "text")[0].trim().split("\n")));

  await pulumi(next("pulumi destroy"), "--yes", "--skip-preview");
  expect((await dynamodb.listTables()).TableNames.filter((table) => table.startsWith("shop-dev-"))).toEqual([]);
  expect(reader.commands).toEqual([]);
});

it("plans the README's program from an install by git", async () => {
  const { cwd, inProject } = await templateProject("from-git", `git+${pathToFileURL(ROOT)}`);
  const program = blocksOf("README.md", "ts").find((code) => code.includes('from "tablekeeper";'));
  writeFileSync(join(cwd, "index.ts"), program);
  expect(await exportedTypes(inProject, "tablekeeper", "Keeper")).toEqual(["function", "function"]);
  const { resources } = JSON.parse((await inProject("npx", "tablekeeper", "plan", "--json")).stdout);
  expect(resources.map(({ type }) => type)).toContain("aws:cloudwatch/metricAlarm:MetricAlarm");
});

it("gives an application the client on the oldest SDK that it names, and no tool until a command asks for it", async () => {
  const sdk = `@aws-sdk/client-dynamodb@${peerDependencies["@aws-sdk/client-dynamodb"].slice(1)}`;
  const { cwd, inProject } = await project("application", [tarball, sdk, "aws-sdk-client-mock@4"]);
  const unwanted = ["@pulumi", "dynalite", "esbuild", "tsx", "tablekeeper/node_modules/@aws-sdk/client-dynamodb"];
  expect(unwanted.filter((name) => existsSync(join(cwd, "node_modules", name)))).toEqual([]);
  expect(await exportedTypes(inProject, "tablekeeper/client", "Collection")).toEqual(["function", "function"]);

  const script = `
    const sdk = require("@aws-sdk/client-dynamodb");
    const { Collection } = require("tablekeeper/client");
    const table = { table: "${await newTable()}", partitionKey: "pk", sortKey: "sk" };
    const progress = new Collection({ ...table, client: new sdk.DynamoDBClient(), id: "id", metrics: false });
    (async () => {
      await progress.upsert("k", "a", { add: { plays: 2 } });
      const { items } = await progress.readAll("k");
      const mock = require("aws-sdk-client-mock").mockClient(sdk.DynamoDBClient);
      mock.on(sdk.UpdateItemCommand).resolves({ Attributes: { plays: { N: "7" } } });
      console.log(JSON.stringify([items[0].plays, (await progress.upsert("k", "a", { add: { plays: 1 } })).plays]));
    })();`;
  expect((await inProject("node", "-e", script)).stdout.trim()).toBe("[2,7]");
  expect((await inProject("npx", "tablekeeper", "audit", "--sample")).stdout).toMatch(
    /^6 tables: 3 at risk, 2 to look at/,
  );
  const demo = await run("npx", ["tablekeeper", "migrate", "demo"], { cwd });
  expect(demo.output).toContain("Run: npm install --save-dev dynalite");
});
