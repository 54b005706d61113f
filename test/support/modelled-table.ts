import { isDeepStrictEqual } from "node:util";

// A model of one table as DynamoDB, the AWS provider and Pulumi treat it. DynamoDB's rules are those measured by
// AWS's Kubernetes controller, and the order of the provider's calls is that of terraform-provider-aws 6.

const ALONE = ["replicas", "key", "tableClass", "protection", "warm"];
const MANAGED_KEY = "arn:aws:kms:us-east-1:123456789012:key/managed";
const TYPES = { S: "string", N: "number", B: "binary" };
const NO_UNITS = { read: 0, write: 0 };
const NEW_WARMTH = { read: 12_000, write: 4000 };

function refuseIf(isWrong, reason) {
  if (isWrong) throw new Error(`AWS refuses: ${reason}`);
}

const differ = (a, b) => !isDeepStrictEqual(a, b);
const warmOf = (given) => given && { read: given.readUnitsPerSecond, write: given.writeUnitsPerSecond };
const unitsOf = (given) => given && { read: given.readCapacityUnits, write: given.writeCapacityUnits };
const projectionOf = ({ projectionType, nonKeyAttributes }) =>
  nonKeyAttributes ?? (projectionType === "ALL" ? "all" : "keys");

/** A side that is left out stays, and -1 lifts it. */
function withMaximum(now, given) {
  const side = (units, old) => (units === undefined ? old : Math.max(units, 0));
  return { read: side(given?.maxReadRequestUnits, now.read), write: side(given?.maxWriteRequestUnits, now.write) };
}

/** Whether the provider sees a change. It reads a lifted maximum back as none. */
function maximumDiffers(now, given) {
  if (!given) return differ(now, NO_UNITS);
  return Object.values(given).includes(-1) || differ(withMaximum(now, given), now);
}

function keyOf({ enabled, kmsKeyArn }) {
  if (!enabled) return undefined;
  return !kmsKeyArn || kmsKeyArn.endsWith(":alias/aws/dynamodb") ? MANAGED_KEY : kmsKeyArn;
}

function fixedPartOf({ hashKey, rangeKey, attributes, localSecondaryIndexes }) {
  const key = (name) => name && { name, type: TYPES[attributes.find((one) => one.name === name).type] };
  const locals = localSecondaryIndexes.map((one) => [
    one.name,
    { sortKey: key(one.rangeKey), projection: projectionOf(one) },
  ]);
  return { partitionKey: key(hashKey), sortKey: key(rangeKey), localIndexes: new Map(locals) };
}

function definitionOf({ keySchemas, projection }) {
  const keys = (kind) =>
    keySchemas
      .filter(({ keyType }) => keyType === kind)
      .map((one) => ({ name: one.attributeName, type: TYPES[one.attributeType] }));
  return { partitionKey: keys("HASH"), sortKey: keys("RANGE"), projection: projectionOf(projection) };
}

export class ModelledTable {
  /** The table in the form of a deploy's lookup. Undefined until it is created. */
  live;
  hasItems = false;
  /** Each change that AWS was asked for, such as "protection" or "delete index by-a". */
  calls = [];
  /** What Pulumi's state has of each index. */
  indexStates = new Map();

  get hasManagedKey() {
    return this.live.kmsKeyArn === MANAGED_KEY;
  }

  /** One `pulumi up` of the table's resource and those of its indexes, each as `{ inputs, options }`. */
  up(table, indexes) {
    if (this.live) this.update(table);
    else this.create(table.inputs);
    for (const index of indexes) this.putIndex(index);
    for (const name of [...this.indexStates.keys()]) {
      if (!indexes.some(({ inputs }) => inputs.indexName === name)) this.deleteIndex(name);
    }
  }

  create(inputs) {
    const isProvisioned = inputs.billingMode === "PROVISIONED";
    refuseIf(isProvisioned && inputs.onDemandThroughput, "a maximum on a provisioned table");
    this.calls.push("create table");
    this.hasItems = inputs.importTable !== undefined;
    const given = inputs.importTable ? {} : inputs;
    this.live = {
      ...fixedPartOf(inputs),
      name: inputs.name,
      arn: `arn:aws:dynamodb:us-east-1:123456789012:table/${inputs.name}`,
      region: "us-east-1",
      isProvisioned,
      provisioned: { read: inputs.readCapacity ?? 0, write: inputs.writeCapacity ?? 0 },
      maxThroughput: withMaximum(NO_UNITS, inputs.onDemandThroughput),
      kmsKeyArn: keyOf(inputs.serverSideEncryption),
      warmThroughput: warmOf(given.warmThroughput) ?? NEW_WARMTH,
      streamView: given.streamViewType,
      tableClass: given.tableClass ?? "STANDARD",
      deletionProtection: given.deletionProtectionEnabled ?? false,
      tags: given.tags ?? {},
      ttl: { enabled: false },
      pointInTimeRecovery: false,
      indexes: new Map(),
      replicas: [],
    };
    this.setTtl(inputs.ttl);
    this.setRecovery(inputs.pointInTimeRecovery);
    this.addReplicas(inputs.replicas, inputs.globalTableWitness);
  }

  /** Checks one UpdateTable of the table's own settings. */
  updateTable(...members) {
    refuseIf(members.length > 1 && members.some((one) => ALONE.includes(one)), `${members} in one call`);
    refuseIf(members.includes("maximum") && members.includes("stream"), `${members} in one call`);
    this.calls.push(members.join(" + "));
  }

  setStream(view) {
    const { live } = this;
    refuseIf(!view && live.replicas.length > 0 && live.consistency !== "strong", "no stream under replicas");
    live.streamView = view;
  }

  update({ inputs, options }) {
    const { live } = this;
    const { partitionKey, sortKey, localIndexes } = live;
    const warm = warmOf(inputs.warmThroughput);
    const isCooler = warm && (warm.read < live.warmThroughput.read || warm.write < live.warmThroughput.write);
    if (isCooler || inputs.name !== live.name || differ(fixedPartOf(inputs), { partitionKey, sortKey, localIndexes })) {
      throw new Error("The provider replaces the table.");
    }
    if (inputs.tableClass !== live.tableClass) this.updateTable("tableClass");
    live.tableClass = inputs.tableClass;
    this.updateShared(inputs, options);
    this.updateKey(inputs);
    this.setTtl(inputs.ttl);
    this.updateReplicas(inputs);
    this.setRecovery(inputs.pointInTimeRecovery);
    if (warm && differ(warm, live.warmThroughput)) this.updateTable("warm");
    live.warmThroughput = warm ?? live.warmThroughput;
    live.tags = inputs.tags;
  }

  /** The settings that the provider sends in one call. */
  updateShared(inputs, { ignoreChanges }) {
    const { live } = this;
    const isProvisioned = ignoreChanges.includes("billingMode")
      ? live.isProvisioned
      : inputs.billingMode === "PROVISIONED";
    const changed = {
      billing: isProvisioned !== live.isProvisioned,
      protection: inputs.deletionProtectionEnabled !== live.deletionProtection,
      maximum: maximumDiffers(live.maxThroughput, inputs.onDemandThroughput),
      stream: inputs.streamEnabled !== (live.streamView !== undefined),
    };
    if (!changed.stream && inputs.streamViewType !== live.streamView) {
      this.updateTable("stream");
      this.setStream(undefined);
    }
    const members = Object.keys(changed).filter((one) => changed[one]);
    if (members.length > 0) this.updateTable(...members);
    refuseIf(changed.maximum && (isProvisioned || !inputs.onDemandThroughput), "an empty or unfitting maximum");
    refuseIf(changed.billing && isProvisioned, "a switch to provisioned that leaves capacities out");
    if (changed.billing) for (const holder of [live, ...live.indexes.values()]) holder.provisioned = NO_UNITS;
    if (inputs.streamViewType !== live.streamView) this.setStream(inputs.streamViewType);
    live.isProvisioned = isProvisioned;
    live.deletionProtection = inputs.deletionProtectionEnabled;
    live.maxThroughput = withMaximum(live.maxThroughput, inputs.onDemandThroughput);
  }

  updateKey({ serverSideEncryption: given, replicas }) {
    const { live } = this;
    // The key's ARN is computed, so one that is left out is no change.
    if ((given.enabled && !given.kmsKeyArn && live.kmsKeyArn) || keyOf(given) === live.kmsKeyArn) return;
    refuseIf(replicas.length > 0 && given.kmsKeyArn, "a key through ReplicaUpdates");
    refuseIf(
      live.replicas.some(({ kmsKeyArn }) => kmsKeyArn),
      "a table whose kind of key is not its replicas'",
    );
    this.updateTable("key");
    live.kmsKeyArn = keyOf(given);
  }

  setTtl({ enabled, attributeName }) {
    const { ttl } = this.live;
    refuseIf(ttl.enabled && attributeName !== ttl.attribute, "TTL under another attribute");
    refuseIf(enabled && this.live.consistency === "strong", "TTL on a strongly consistent table");
    if (enabled !== ttl.enabled) this.calls.push("ttl");
    this.live.ttl = { enabled, attribute: enabled ? attributeName : undefined };
  }

  setRecovery({ enabled, recoveryPeriodInDays }) {
    const { live } = this;
    refuseIf(recoveryPeriodInDays && !enabled, "a period without recovery");
    const days = enabled ? (recoveryPeriodInDays ?? live.recoveryDays ?? 35) : undefined;
    if (days !== live.recoveryDays) this.calls.push("recovery");
    Object.assign(live, { pointInTimeRecovery: enabled, recoveryDays: days });
  }

  addReplicas(added, witness) {
    const { live } = this;
    if (added.length === 0) return;
    const isStrong = added[0].consistencyMode === "STRONG";
    refuseIf(live.isProvisioned, "replicas without write scaling");
    refuseIf(live.replicas.length > 0 && (isStrong || live.consistency === "strong"), "a change of strong regions");
    refuseIf(
      isStrong && (this.hasItems || live.ttl.enabled || live.localIndexes.size > 0),
      "this table as a strong one",
    );
    refuseIf(isStrong && added.length + (witness ? 1 : 0) !== 2, "other than three strong regions");
    refuseIf(!isStrong && live.streamView !== "NEW_AND_OLD_IMAGES", "replicas without their stream");
    for (const { regionName: region, kmsKeyArn, pointInTimeRecovery, deletionProtectionEnabled } of added) {
      refuseIf((kmsKeyArn === undefined) !== (!live.kmsKeyArn || this.hasManagedKey), "two kinds of key");
      this.calls.push(`add replica ${region}`);
      live.replicas.push({
        region,
        kmsKeyArn,
        pointInTimeRecovery,
        deletionProtection: !isStrong && deletionProtectionEnabled,
      });
    }
    Object.assign(live, { consistency: isStrong ? "strong" : "eventual", witness: witness?.regionName });
  }

  updateReplicas({ replicas: wanted, globalTableWitness }) {
    const { live } = this;
    const inputsOf = ({ region, kmsKeyArn }) =>
      wanted.find(
        (one) =>
          one.regionName === region &&
          (one.kmsKeyArn ?? kmsKeyArn) === kmsKeyArn &&
          (one.consistencyMode === "STRONG") === (live.consistency === "strong"),
      );
    const [kept, gone] = [true, false].map((isKept) => live.replicas.filter((one) => !!inputsOf(one) === isKept));
    refuseIf(live.consistency === "strong" && kept.length > 0 && gone.length > 0, "fewer strong regions");
    for (const replica of kept) {
      // The provider makes only the first of these two changes.
      const { pointInTimeRecovery, deletionProtectionEnabled: deletionProtection } = inputsOf(replica);
      const [change] = Object.entries({ pointInTimeRecovery, deletionProtection }).filter(
        ([one, value]) => replica[one] !== value,
      );
      if (change) this.calls.push(`${change[0]} in ${replica.region}`);
      if (change) replica[change[0]] = change[1];
    }
    for (const { region, deletionProtection } of gone) {
      refuseIf(deletionProtection, "the deletion of a protected replica");
      this.calls.push(`delete replica ${region}`);
    }
    const added = wanted.filter((one) => !kept.some(({ region }) => region === one.regionName));
    live.replicas = kept;
    if (kept.length === 0) Object.assign(live, { consistency: undefined, witness: undefined });
    this.addReplicas(added, globalTableWitness);
  }

  checkIndexThroughput(provisioned, maximum) {
    refuseIf(this.live.isProvisioned ? maximum || !provisioned : provisioned, "throughput that does not fit the mode");
  }

  createIndex(inputs) {
    const { live } = this;
    const definition = definitionOf(inputs);
    const keysOf = (holder) => [holder.partitionKey, holder.sortKey].flat().filter(Boolean);
    const known = [live, ...live.localIndexes.values(), ...live.indexes.values()].flatMap(keysOf);
    const clashes = (key) => known.some(({ name, type }) => name === key.name && type !== key.type);
    refuseIf(keysOf(definition).some(clashes), "an attribute with two types");
    this.checkIndexThroughput(inputs.provisionedThroughput, inputs.onDemandThroughput);
    this.calls.push(`create index ${inputs.indexName}`);
    live.indexes.set(inputs.indexName, {
      ...definition,
      provisioned: unitsOf(inputs.provisionedThroughput) ?? NO_UNITS,
      maxThroughput: withMaximum(NO_UNITS, inputs.onDemandThroughput),
      warmThroughput: warmOf(inputs.warmThroughput) ?? NEW_WARMTH,
    });
    this.indexStates.set(inputs.indexName, { definition, provisioned: inputs.provisionedThroughput });
  }

  deleteIndex(name) {
    this.calls.push(`delete index ${name}`);
    this.live.indexes.delete(name);
    this.indexStates.delete(name);
  }

  putIndex({ inputs, options }) {
    const name = inputs.indexName;
    const [state, index] = [this.indexStates.get(name), this.live.indexes.get(name)];
    if (!state || differ(state.definition, definitionOf(inputs))) {
      if (state) this.deleteIndex(name);
      return this.createIndex(inputs);
    }
    const provisioned = options.ignoreChanges.includes("provisionedThroughput")
      ? state.provisioned
      : inputs.provisionedThroughput;
    const warm = warmOf(inputs.warmThroughput) ?? index.warmThroughput;
    const changesThroughput =
      differ(provisioned, state.provisioned) || maximumDiffers(index.maxThroughput, inputs.onDemandThroughput);
    const changesWarmth = differ(warm, index.warmThroughput);
    refuseIf(changesThroughput && changesWarmth, "a second change of an index that is updating");
    refuseIf(warm.read < index.warmThroughput.read || warm.write < index.warmThroughput.write, "less warm throughput");
    if (changesThroughput) {
      refuseIf(!provisioned && !inputs.onDemandThroughput, "an update of nothing");
      this.checkIndexThroughput(provisioned, inputs.onDemandThroughput);
    }
    if (changesThroughput || changesWarmth) this.calls.push(`update index ${name}`);
    state.provisioned = provisioned;
    Object.assign(index, {
      maxThroughput: withMaximum(index.maxThroughput, inputs.onDemandThroughput),
      warmThroughput: warm,
    });
  }
}
