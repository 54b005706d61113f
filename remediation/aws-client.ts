import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";

/** All that a function asks of an SDK client, so that a simulation can stand in for one. */
export type Sender<Client extends { send: unknown }> = Pick<Client, "send">;

export type DynamoSender = Sender<DynamoDBClient>;
