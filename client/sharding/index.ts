export { type GatherOptions, ShardedKeys, type ShardedKeysOptions } from "./sharded-keys";
