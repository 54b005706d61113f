import * as pulumi from "@pulumi/pulumi";
import { stackSchema } from "../config/stack";
import type { ClientConfig } from "../model/client-config";
import type { InputText, TableShape, TableSpec } from "../model/spec";
import type { KeeperArgs, TableArgs, WatchArgs } from "./args";
import { parseArgs } from "./inputs";
import { Keeper } from "./keeper";
import type { KeptTable } from "./table/kept-table";

const NAMESPACE = /^tablekeeper:/i;

/** What `fromStackConfig` has created. */
export interface Deployment {
  keeper: Keeper;
  /** Owned and watched tables, by key. */
  tables: Record<string, KeptTable>;
  clientConfigs: Record<string, pulumi.Output<ClientConfig>>;
}

/** Pulumi hands a map over as JSON, and anything else as it was typed. */
function decoded(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The runtime knows which keys hold a secret, though Pulumi's typings leave that out. */
const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret(key: string): boolean };

const secret = <Value>(value: Value): Value => (value === undefined ? value : (pulumi.secret(value) as Value));

function eachOf<Value>(map: Record<string, Value>, change: (value: Value) => Value): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));
}

/**
 * A table's settings, with each one that can be secret made so. Pulumi tells only that a config key holds a secret
 * somewhere. Names cannot be secret, since the state never encrypts an id; nor can what an adopted table already has.
 */
function withSecrets<Spec extends TableShape & Partial<TableSpec>>(spec: Spec): Spec {
  const { stream, importFrom: from, tags, resourcePolicy } = spec;
  const withKey = <Holder extends { kmsKeyArn?: InputText }>(holder: Holder): Holder =>
    spec.adopt ? holder : { ...holder, kmsKeyArn: secret(holder.kmsKeyArn) };
  return {
    ...withKey(spec),
    replicas: spec.replicas.map(withKey),
    stream: stream && {
      ...stream,
      subscribers: eachOf(stream.subscribers, (one) => ({ ...one, functionArn: secret(one.functionArn) })),
    },
    ...(spec.notify && { notify: { ...spec.notify, secret: true } }),
    ...(tags && { tags: eachOf(tags, secret) }),
    ...(resourcePolicy && { resourcePolicy: secret(resourcePolicy) }),
    ...(from && {
      importFrom: {
        ...from,
        bucket: secret(from.bucket),
        bucketOwner: secret(from.bucketOwner),
        prefix: secret(from.prefix),
      },
    }),
  };
}

/** The provider copies some inputs to outputs of another name, which Pulumi would not know to be secret. */
const withSecretCopies: pulumi.ResourceTransformation = ({ type, props, opts }) => {
  if (!type.startsWith("aws:")) return undefined;
  const copies = ["tagsAll", ...(type.endsWith(":EventSourceMapping") ? ["functionArn"] : [])];
  const { additionalSecretOutputs = [] } = opts as pulumi.CustomResourceOptions;
  return { props, opts: { ...opts, additionalSecretOutputs: [...additionalSecretOutputs, ...copies] } };
};

/**
 * Creates all that the `tablekeeper:` keys of a stack's config ask for, or nothing if any of them is wrong.
 *
 * @example
 * export const tables = fromStackConfig("main", pulumi.runtime.allConfig()).clientConfigs;
 */
export function fromStackConfig(
  name: string,
  config: Record<string, string>,
  options?: pulumi.ComponentResourceOptions,
): Deployment {
  const ours = Object.entries(config)
    .filter(([key]) => NAMESPACE.test(key))
    .map(([key, text]) => [key.replace(NAMESPACE, ""), decoded(text)]);
  const schema = stackSchema({ project: pulumi.getProject(), stack: pulumi.getStack() });
  const { tables: ownedAsGiven, watch: watchAsGiven, ...settings } = parseArgs(schema, Object.fromEntries(ours), []);
  const secretKeys = Object.keys(config).filter((key) => NAMESPACE.test(key) && isConfigSecret(key));
  const holdsSecret = (setting: string): boolean =>
    secretKeys.some((key) => key.replace(NAMESPACE, "").toLowerCase() === setting);
  if (holdsSecret("notify")) settings.notify.secret = true;
  if (holdsSecret("kmskeyarn")) settings.kmsKeyArn = secret(settings.kmsKeyArn);
  if (holdsSecret("permissionsboundary")) settings.permissionsBoundary = secret(settings.permissionsBoundary);
  if (holdsSecret("vpc") && settings.vpc) {
    settings.vpc = {
      subnetIds: settings.vpc.subnetIds.map(secret),
      securityGroupIds: settings.vpc.securityGroupIds.map(secret),
    };
  }
  if (holdsSecret("tags")) settings.tags = eachOf(settings.tags, secret);
  const owned = holdsSecret("tables") ? eachOf(ownedAsGiven, withSecrets) : ownedAsGiven;
  const watch = holdsSecret("watch") ? eachOf(watchAsGiven, withSecrets) : watchAsGiven;
  const hidesCopies = holdsSecret("tags") || holdsSecret("tables");
  const transformations = [...(hidesCopies ? [withSecretCopies] : []), ...(options?.transformations ?? [])];

  // A spec that has been read is valid as arguments too.
  const keeper = new Keeper(name, settings as KeeperArgs, { ...options, transformations });
  const tables: [string, KeptTable][] = [
    ...Object.entries(owned).map(([key, spec]): [string, KeptTable] => [key, keeper.table(key, spec as TableArgs)]),
    ...Object.entries(watch).map(([key, spec]): [string, KeptTable] => [key, keeper.watch(key, spec as WatchArgs)]),
  ];
  return {
    keeper,
    tables: Object.fromEntries(tables),
    clientConfigs: Object.fromEntries(tables.map(([key, table]) => [key, table.clientConfig])),
  };
}
