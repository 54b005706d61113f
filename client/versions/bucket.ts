import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import type { S3Client } from "@aws-sdk/client-s3";
import { OBJECT_PREFIX } from "../../model/patterns";
import { TablekeeperError } from "../core/errors";
import type { DynamoClient } from "../core/query-page";

export interface BucketOptions {
  /** The bucket for values that fit in no item. Default: none, and they are split into chunks. */
  bucket?: string;
  /** Default: a client with the region and credentials of the DynamoDB client, made at first use. */
  s3?: S3Client;
}

/** A version's object, with all that it takes to make a call on it. */
export interface StoredObject {
  sdk: typeof import("@aws-sdk/client-s3");
  s3: S3Client;
  place: { Bucket: string; Key: string };
}

const defaultClients = new WeakMap<DynamoClient, S3Client>();

/** The S3 SDK is loaded here, so that an application which stores no object never pays for it. */
export function objectOf(options: BucketOptions & { client: DynamoClient }, version: string): StoredObject {
  const { bucket, client } = options;
  const Key = OBJECT_PREFIX + version;
  if (!bucket) throw new TablekeeperError(`${Key} is in S3, but no bucket was given. Pass the table's clientConfig.`);
  const sdk: StoredObject["sdk"] = require("@aws-sdk/client-s3");
  let s3 = options.s3 ?? defaultClients.get(client);
  if (!s3) {
    const { region, credentials } = (client as Partial<DynamoDBClient>).config ?? {};
    s3 = new sdk.S3Client({ region, credentials });
    defaultClients.set(client, s3);
  }
  return { sdk, s3, place: { Bucket: bucket, Key } };
}
