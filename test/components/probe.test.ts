import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { indexReads, isEmpty, replication } from "../../components/table/probe";

const arnIn = (account) => `arn:aws:dynamodb:us-east-1:${account}:table/orders`;
const live = { name: "orders", region: "us-east-1", arn: arnIn("111111111111"), replicas: [{ region: "eu-west-1" }] };
let status = "Complete";

/** An account whose second index is read in the replica's region alone. */
const server = createServer(async (request, response) => {
  const { MetricDataQueries = [] } = await json(request);
  const isReplica = request.headers.authorization.includes("/eu-west-1/");
  const answers = {
    DescribeTable: {
      Table: {
        TableArn: live.arn,
        MultiRegionConsistency: "STRONG",
        GlobalTableWitnesses: [{ RegionName: "us-west-2" }],
      },
    },
    Scan: { Count: 1 },
    GetMetricData: {
      MetricDataResults: MetricDataQueries.map(({ Id }, i) => ({
        Id,
        StatusCode: status,
        Values: isReplica && i ? [2, 0.5] : [0],
      })),
    },
  };
  response.end(JSON.stringify(answers[request.headers["x-amz-target"].split(".")[1]]));
});

beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("AWS_ENDPOINT_URL", `http://127.0.0.1:${server.address().port}`);
});
afterAll(() => {
  server.closeAllConnections();
  server.close();
});

const ask = (table) =>
  Promise.all([indexReads(table, ["idle", "read"], Date.now()), isEmpty(table), replication(table)]);

it("adds up an index's reads over all regions, and tells how the table replicates", async () => {
  const reads = new Map(Object.entries({ idle: 0, read: 2.5 }));
  expect(await ask(live)).toEqual([reads, false, { consistency: "strong", witness: "us-west-2" }]);
});

it("says nothing of another account's table of the same name", async () => {
  expect(await ask({ ...live, arn: arnIn("222222222222") })).toEqual([undefined, undefined, undefined]);
});

it("does not take an incomplete answer for no reads", async () => {
  status = "Forbidden";
  expect(await indexReads(live, ["idle"], Date.now())).toBeUndefined();
});
