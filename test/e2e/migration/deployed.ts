import { fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { ACCOUNT } from "../../support/iam";

/** Calls the handler once, as Lambda would: the time that is left runs down, and an error is its name and message. */
const RUNTIME = `
const { handler } = require("./index");
process.once("message", ({ event, remainingMs }) => {
  const endMs = Date.now() + remainingMs;
  handler(event, { getRemainingTimeInMillis: () => endMs - Date.now() })
    .then((result) => ({ result }), ({ name, message }) => ({ error: { name, message } }))
    .then((reply) => process.send(reply, () => process.exit()));
});`;

/** What IAM would be asked about one request to DynamoDB or S3. */
function permissionFor({ headers, url }, body) {
  const operation = headers["x-amz-target"]?.split(".")[1];
  if (!operation) return { action: "s3:GetObject", resource: `arn:aws:s3:::${url.slice(1).split("?")[0]}` };
  const input = JSON.parse(body);
  if (input.ExportArn) return { action: `dynamodb:${operation}`, resource: input.ExportArn.replace(/\d+$/, "*") };
  const { TableName = Object.keys(input.RequestItems)[0], Key, Item, ExpressionAttributeValues: values } = input;
  const partition = ((Key ?? Item)?.pk ?? (/control|work/.test(TableName) && values?.[":v0"]))?.S;
  return {
    action: `dynamodb:${operation}`,
    resource: `arn:aws:dynamodb:us-east-1:${ACCOUNT}:table/${TableName}`,
    context: partition ? { "dynamodb:LeadingKeys": [partition.replace(/^(journal#.*#)\d+$/, "$10")] } : {},
  };
}

/** Passes requests on to the emulator, and notes what each needs of IAM. */
export async function startRecorder() {
  const calls = [];
  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    calls.push(permissionFor(incoming, body));
    const { method, headers } = incoming;
    request(new URL(incoming.url, process.env.AWS_ENDPOINT_URL), { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    ).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    calls,
    distinct: () => [...new Map(calls.map((call) => [JSON.stringify(call), call])).values()],
    stop: () => server.close().closeAllConnections(),
  };
}

/** A planned function's own archive and environment, run in a process for each invocation. */
export async function deploy({ inputs }, scratch) {
  const recorder = await startRecorder();
  const folder = mkdtempSync(join(scratch, "function-"));
  for (const [name, asset] of Object.entries(inputs.code.assets)) {
    if (asset.path) copyFileSync(asset.path, join(folder, name));
    else writeFileSync(join(folder, name), asset.text);
  }
  writeFileSync(join(folder, "runtime.js"), RUNTIME);
  const env = {
    ...process.env,
    ...inputs.environment.variables,
    AWS_ENDPOINT_URL: recorder.endpoint,
    AWS_LAMBDA_FUNCTION_NAME: inputs.name,
  };
  const logs = [];

  /** `timedOut` is a promise: when it resolves, the process is killed with no warning. */
  async function invoke(event, { remainingMs = 1000 * inputs.timeout, timedOut } = {}) {
    const child = fork(join(folder, "runtime.js"), { env, execArgv: [], stdio: ["ignore", "pipe", "inherit", "ipc"] });
    const log = text(child.stdout);
    let reply = { error: { name: "Sandbox.Timedout", message: "Task timed out" } };
    child.once("message", (message) => (reply = message)).send({ event, remainingMs });
    timedOut?.then(() => child.kill("SIGKILL"));
    await once(child, "close");
    logs.push(await log);
    if (reply.error) throw Object.assign(new Error(), reply.error);
    return reply.result;
  }

  const metricSum = (name) =>
    logs
      .join("")
      .split("\n")
      .filter(Boolean)
      .reduce((sum, line) => sum + (JSON.parse(line)[name] ?? 0), 0);
  return { ...recorder, invoke, metricSum, role: inputs.role.split("/").at(-1) };
}
