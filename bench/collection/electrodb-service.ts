import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { unmarshall } from "@aws-sdk/util-dynamodb";
import type { DynamoDBStreamEvent } from "aws-lambda";
import { Entity, Service } from "electrodb";

/** The service of examples/continue-watching, on the same table. */
export function continueWatching(client: DynamoDBClient, { table }: { table: string }) {
  const ids = { profile: { type: "string" }, contentId: { type: "string" } } as const;
  const pk = { field: "profileId", composite: ["profile"] } as const;
  const byProfile = { collection: "all", pk, sk: { field: "sk", composite: ["contentId"] } } as const;
  const progress = new Entity({
    model: { entity: "progress", version: "1", service: "media" },
    attributes: { ...ids, position: { type: "number" }, updatedAt: { type: "number" }, plays: { type: "number" } },
    indexes: {
      byProfile,
      recent: { index: "recent", pk, sk: { field: "updatedAt", composite: ["updatedAt"] } },
    },
  });
  const finished = new Entity({
    model: { entity: "finished", version: "1", service: "media" },
    attributes: ids,
    indexes: { byProfile },
  });
  const service = new Service({ progress, finished }, { client, table });
  return {
    save: (profile: string, contentId: string, position: number, updatedAt: number) =>
      progress
        .update({ profile, contentId })
        .set({ position, updatedAt })
        .where((item, { notExists, lt }) => `${notExists(item.updatedAt)} OR ${lt(item.updatedAt, updatedAt)}`)
        .go()
        .then(
          () => true,
          (error) => (error.cause?.name === "ConditionalCheckFailedException" ? false : Promise.reject(error)),
        ),
    countPlay: (profile: string, contentId: string) => progress.update({ profile, contentId }).add({ plays: 1 }).go(),
    list: async (profile: string) => (await progress.query.byProfile({ profile }).go({ pages: "all" })).data,
    page: async (profile: string, cursor?: string) => {
      const page = await progress.query.recent({ profile }).go({ order: "desc", limit: 20, cursor });
      return { items: page.data, cursor: page.cursor };
    },
    erase: async (profile: string) => {
      const { data } = await service.collections.all({ profile }).go({ pages: "all", consistent: true });
      const deleted = await Promise.all([progress.delete(data.progress).go(), finished.delete(data.finished).go()]);
      if (deleted.some(({ unprocessed }) => unprocessed.length > 0)) throw new Error("Not all was erased.");
    },
    finish: async (profile: string, contentId: string) => {
      const key = { profile, contentId };
      const { canceled } = await service.transaction
        .write((all) => [all.progress.delete(key).commit(), all.finished.create(key).commit()])
        .go();
      if (canceled) throw new Error("The title was finished already.");
    },
    savedIn: (event: DynamoDBStreamEvent) =>
      event.Records.flatMap(
        ({ dynamodb }) =>
          (dynamodb?.NewImage && progress.parse({ Item: unmarshall(dynamodb.NewImage as never) }).data) ?? [],
      ),
  };
}
