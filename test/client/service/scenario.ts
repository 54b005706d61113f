import { deepEqual, rejects } from "node:assert/strict";
import { ScanCommand } from "@aws-sdk/client-dynamodb";
import { startDynamoDb } from "../../support/dynamodb-server";

const KeySchema = [
  { AttributeName: "profileId", KeyType: "HASH" },
  { AttributeName: "updatedAt", KeyType: "RANGE" },
];
const TYPES = { profileId: "S", sk: "S", updatedAt: "N" };

/** Puts a "continue watching" service through each of its jobs, and throws at the first that it gets wrong. */
export async function checkService(continueWatching) {
  const db = await startDynamoDb();
  const scan = async () => (await db.client.send(new ScanCommand({ TableName: "progress" }))).Items;
  try {
    await db.createTable("progress", "profileId", "sk", {
      AttributeDefinitions: Object.entries(TYPES).map(([AttributeName, AttributeType]) => ({
        AttributeName,
        AttributeType,
      })),
      GlobalSecondaryIndexes: [{ IndexName: "recent", KeySchema, Projection: { ProjectionType: "ALL" } }],
    });
    const service = continueWatching(db.client, {
      table: "progress",
      partitionKey: "profileId",
      sortKey: "sk",
      metrics: false,
    });

    await Promise.all(Array.from({ length: 20 }, () => service.countPlay("kim", "t0")));
    deepEqual([await service.save("kim", "t0", 200, 2), await service.save("kim", "t0", 100, 1)], [true, false]);
    deepEqual(
      (await service.list("kim")).map(({ position, plays }) => [position, plays]),
      [[200, 20]],
    );

    for (let i = 1; i < 25; i++) await service.save("kim", `t${i}`, 0, 10 + i);
    const first = await service.page("kim");
    const second = await service.page("kim", first.cursor);
    deepEqual([first.items.length, first.items[0].contentId, second.items.at(-1).contentId], [20, "t24", "t0"]);

    await service.finish("kim", "t0");
    await service.save("kim", "t0", 5, 99);
    await rejects(service.finish("kim", "t0"));
    deepEqual((await service.list("kim")).length, 25);

    const Records = (await scan()).map((NewImage) => ({ eventName: "INSERT", dynamodb: { Keys: NewImage, NewImage } }));
    deepEqual(service.savedIn({ Records }).length, 25);

    await service.erase("kim");
    deepEqual(await scan(), []);
  } finally {
    db.stop();
  }
}
