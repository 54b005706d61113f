import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { Account as AccountIds } from "../dashboards/body";
import type { KeeperIdentity } from "../model/names";
import type { MonitoringMode } from "../model/spec";
import type { KeeperArgs, Tags } from "./args";
import { refusal } from "./inputs";
import type { Topics } from "./topics";

/** What a Keeper shares with every component under it. */
export interface KeeperScope {
  identity: KeeperIdentity;
  account: Account;
  /** The user's tags for everything, and the Keeper's own. */
  tags: Tags;
  monitoring: MonitoringMode;
  /** Left out with `monitoring: off`. */
  topics?: Topics;
  /** There in every mode, since the deploy guards, the client, sweepers and migrations keep their records in it. */
  controlTable: aws.dynamodb.Table;
  logRetentionDays: number;
  /** For every function in the home region. */
  vpc?: KeeperArgs["vpc"];
  /** For every role. */
  permissionsBoundary?: pulumi.Input<string>;
  /** For all that the Keeper stores in the home region. Rights go by `encryptionOf`, which also sees a `transform`. */
  kmsKeyArn?: pulumi.Input<string>;
}

/** The scope of a Keeper that has topics. */
export type MonitoredScope = KeeperScope & { topics: Topics };

/** A part that only some modes have, for a program that asks for it. */
export function requirePart<Part>({ identity, monitoring }: KeeperScope, part: Part | undefined, noun: string): Part {
  if (part) return part;
  throw refusal(
    `${identity.name}: there is no ${noun} with monitoring: ${monitoring}. Check keeper.monitoring before you use it.`,
  );
}

/** Where a component deploys to, as its provider sees it. */
export class Account {
  readonly id: pulumi.Output<string>;
  readonly partition: pulumi.Output<string>;
  readonly region: pulumi.Output<string>;

  constructor(parent: pulumi.Resource) {
    const caller = aws.getCallerIdentityOutput({}, { parent });
    this.id = caller.accountId;
    this.partition = caller.arn.apply((arn) => arn.split(":")[1] ?? "aws");
    this.region = aws.getRegionOutput({}, { parent }).region;
  }

  /** An ARN built from names, and so known at preview, unlike the output of a resource yet to be made. */
  arn(
    service: string,
    resource: pulumi.Input<string>,
    region: pulumi.Input<string> = this.region,
  ): pulumi.Output<string> {
    return pulumi.interpolate`arn:${this.partition}:${service}:${region}:${this.id}:${resource}`;
  }

  /** A dashboard's body as JSON. `draw` is given what an alarm's ARN needs. */
  dashboardBody<T>(
    subject: pulumi.Output<T>,
    draw: (subject: T, account: AccountIds) => object,
  ): pulumi.Output<string> {
    return pulumi
      .all([subject, this.partition, this.id])
      .apply(([known, partition, accountId]) => JSON.stringify(draw(known as T, { partition, accountId })));
  }

  tableArn(name: pulumi.Input<string>): pulumi.Output<string> {
    return this.arn("dynamodb", pulumi.interpolate`table/${name}`);
  }
}
