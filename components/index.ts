export type { KeeperAlarmArgs, TableAlarmArgs } from "../config/alarm-args";
export type { ClientConfig } from "../model/client-config";
export type * from "./args";
export { Keeper } from "./keeper";
export * from "./migration";
export { type Deployment, fromStackConfig } from "./stack-config";
export { Table, WatchedTable } from "./table";
export { KeptTable } from "./table/kept-table";
export type { Hook, Transform } from "./transform";
