import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { OVERVIEW_TABLES_PER_PAGE, overviewDashboard } from "../dashboards/overview";
import type { KeeperContext, TableContext } from "../model/context";
import { overviewDashboardName } from "../model/names";
import { Pages } from "./pages";
import type { KeeperScope } from "./scope";

/** The dashboard over all of a Keeper's tables. It gains a page when one is full. */
export function overviewPages(
  { identity, account }: KeeperScope,
  keeper: pulumi.Output<KeeperContext>,
  parent: pulumi.Resource,
): Pages<pulumi.Output<TableContext>> {
  return new Pages(OVERVIEW_TABLES_PER_PAGE, (page, entries) => {
    const dashboardBody = pulumi
      .all([keeper, pulumi.output(entries), account.partition, account.id])
      .apply(([context, tables, partition, accountId]) =>
        JSON.stringify(overviewDashboard(context, tables, { partition, accountId })),
      );
    new aws.cloudwatch.Dashboard(
      `${identity.name}/overview/${page}`,
      { dashboardName: overviewDashboardName(identity, page), dashboardBody },
      { parent },
    );
  });
}
