import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { canaryAlarms, keeperAlarms } from "../alarms";
import { HOME_REGION } from "../alarms/features";
import { keeperSchema } from "../config/keeper";
import { type Path, problemIf } from "../config/problems";
import { keyNames, TableRegistry } from "../config/stack";
import { tableSchema, watchSchema } from "../config/table";
import { OVERVIEW_TABLES_PER_PAGE, overviewDashboard } from "../dashboards/overview";
import type { KeeperContext, TableContext } from "../model/context";
import { CONTROL_KEYS } from "../model/control";
import { controlTableName, defaultTableName, KEEPER_TAG, keeperId, overviewDashboardName } from "../model/names";
import type { KeeperSpec, TableSpec, WatchSpec } from "../model/spec";
import { type Alarm, createAlarms } from "./alarm-resources";
import type { KeeperArgs, TableArgs, Tags, WatchArgs } from "./args";
import { Canary } from "./canary";
import { checkName, input, refuse } from "./inputs";
import { createOwnTable } from "./own-table";
import { Remediation } from "./remediation";
import { ResourceBatcher } from "./resource-batcher";
import type { KeeperScope } from "./scope";
import { Account } from "./scope";
import { Table, WatchedTable } from "./table";
import type { ParentKeeper } from "./table/kept-table";
import { Lookup } from "./table/lookup";
import type { TableSetting } from "./table/setting";
import { Topics } from "./topics";
import { parseWithHooks } from "./transform";

/**
 * Looks after a set of tables: their topics, control table, remediation, canary and overview.
 *
 * @example
 * const keeper = new Keeper("media", { notify: { page: ["oncall@example.com"] } });
 * const progress = keeper.table("watch-progress", { partitionKey: "profileId", sortKey: "sk" });
 */
export class Keeper extends pulumi.ComponentResource {
  readonly pageTopic: aws.sns.Topic;
  readonly ticketTopic: aws.sns.Topic;
  readonly controlTable: aws.dynamodb.Table;
  /** What the Keeper shares with components that build on it. */
  readonly scope: KeeperScope;
  private readonly spec: KeeperSpec;
  private readonly context: pulumi.Output<KeeperContext>;
  private readonly remediation: Remediation;
  private readonly overview: ResourceBatcher<pulumi.Output<TableContext>>;
  private readonly lookup: Lookup;
  private readonly registry: TableRegistry;
  private readonly keeper: ParentKeeper;
  private canary?: Canary;

  constructor(name: string, args: KeeperArgs = {}, options: pulumi.ComponentResourceOptions = {}) {
    checkName(name, keyNames, "Keeper");
    const [spec, hooked] = parseWithHooks(keeperSchema, args, options, [name]);
    super("tablekeeper:index:Keeper", name, {}, hooked);

    const identity = { project: pulumi.getProject(), stack: pulumi.getStack(), name };
    const account = new Account(this);
    const tags = { ...(spec.tags as Tags), [KEEPER_TAG]: keeperId(identity) };
    const topics = new Topics({ identity, account, tags }, spec.notify, this);
    this.controlTable = createOwnTable(
      `${name}/control`,
      {
        name: controlTableName(identity),
        ttl: { enabled: true, attributeName: CONTROL_KEYS.ttl },
        pointInTimeRecovery: { enabled: true },
        tags,
      },
      this,
    );
    const { logRetentionDays } = spec;
    this.scope = { identity, account, tags, topics, controlTable: this.controlTable, logRetentionDays };
    this.spec = spec;
    this.pageTopic = topics.page;
    this.ticketTopic = topics.ticket;
    this.context = account.region.apply((region) => ({ identity, region, alarms: spec.alarms }));
    this.remediation = new Remediation(this.scope, spec.remediation, this);
    this.overview = overviewDashboards(this.scope, this.context, this);
    this.lookup = new Lookup(controlTableName(identity), this);
    this.registry = new TableRegistry(identity, spec.tags);
    this.keeper = {
      alarms: this.watchFunction(keeperAlarms, this.remediation),
      allowTargets: (count, create) => this.remediation.allowTargets(count, create),
      addTable: (setting, { outline, resolved }) => {
        this.overview.add(resolved);
        const canaryRights = setting.spec.collection ? this.ensureCanary().allowTable(setting) : [];
        return [...this.remediation.allowTable(setting, outline.owned), ...canaryRights];
      },
    };
    this.registerOutputs({ pageTopicArn: topics.page.arn, ticketTopicArn: topics.ticket.arn });
  }

  /** Creates a table, with its auto scaling, alarms and dashboard. In AWS it is `{project}-{stack}-{key}`. */
  table(key: string, args: TableArgs, options: pulumi.ComponentResourceOptions = {}): Table {
    const at = ["tables", key];
    const [spec, hooked] = parseWithHooks(tableSchema, args, options, at);
    return new Table(this.keeper, this.settingOf(key, spec, at), this.childOptions(hooked, at));
  }

  /** Adds alarms, a dashboard and, if asked, remediation to a table that something else owns. */
  watch(key: string, args: WatchArgs, options: pulumi.ComponentResourceOptions = {}): WatchedTable {
    const at = ["watch", key];
    const [spec, hooked] = parseWithHooks(watchSchema, args, options, at);
    return new WatchedTable(this.keeper, this.settingOf(key, spec, at), this.childOptions(hooked, at));
  }

  private childOptions(options: pulumi.ComponentResourceOptions, at: Path): pulumi.ComponentResourceOptions {
    const message = "has a provider, but its pages and remediation are the Keeper's. Give the provider to a Keeper.";
    refuse(problemIf(options.provider ?? options.providers, at, message));
    return { ...options, parent: this };
  }

  private settingOf<Spec extends TableSpec | WatchSpec>(key: string, spec: Spec, at: string[]): TableSetting<Spec> {
    checkName(key, keyNames, "table key");
    refuse(this.registry.register(key, spec, at));
    const { scope, lookup } = this;
    return {
      scope,
      lookup,
      key,
      name: `${scope.identity.name}/table/${key}`,
      at,
      spec,
      tableName: input(spec.tableName) ?? defaultTableName(scope.identity, key),
      tags: { ...scope.tags, ...("tags" in spec && (spec.tags as Tags)) },
    };
  }

  private ensureCanary(): Canary {
    if (!this.canary) {
      this.canary = new Canary(this.scope, this);
      this.watchFunction(canaryAlarms, this.canary);
    }
    return this.canary;
  }

  private watchFunction(define: typeof keeperAlarms, component: Remediation | Canary): Map<string, Alarm> {
    const { identity } = this.scope;
    const set = {
      name: identity.name,
      outline: define({ identity, region: HOME_REGION, alarms: this.spec.alarms }),
      resolved: pulumi.all([this.context, component.function.lastModified]).apply((known) => define(...known)),
    };
    return createAlarms(this.scope, set, component);
  }
}

/** The dashboard over all of a Keeper's tables. It gains a page when one is full. */
function overviewDashboards(
  { identity, account }: KeeperScope,
  keeper: pulumi.Output<KeeperContext>,
  parent: pulumi.Resource,
): ResourceBatcher<pulumi.Output<TableContext>> {
  return new ResourceBatcher(OVERVIEW_TABLES_PER_PAGE, (page, entries) => {
    const dashboardBody = account.dashboardBody(pulumi.all([keeper, pulumi.output(entries)]), (known, ids) =>
      overviewDashboard(...known, ids),
    );
    new aws.cloudwatch.Dashboard(
      `${identity.name}/overview/${page}`,
      { dashboardName: overviewDashboardName(identity, page), dashboardBody },
      { parent },
    );
  });
}
