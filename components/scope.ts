import type * as aws from "@pulumi/aws";
import type { KeeperIdentity } from "../model/names";
import type { Account } from "./account";
import type { Tags } from "./inputs";
import type { Topics } from "./topics";

/** What a Keeper shares with every component under it. */
export interface KeeperScope {
  identity: KeeperIdentity;
  account: Account;
  /** The user's tags for everything, and the Keeper's own. */
  tags: Tags;
  topics: Topics;
  controlTable: aws.dynamodb.Table;
  logRetentionDays: number;
}
