import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { ArnScope } from "../dashboards/body";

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
  dashboardBody<T>(subject: pulumi.Output<T>, draw: (subject: T, account: ArnScope) => object): pulumi.Output<string> {
    return pulumi
      .all([subject, this.partition, this.id])
      .apply(([known, partition, accountId]) => JSON.stringify(draw(known as T, { partition, accountId })));
  }

  tableArn(name: pulumi.Input<string>): pulumi.Output<string> {
    return this.arn("dynamodb", pulumi.interpolate`table/${name}`);
  }
}
