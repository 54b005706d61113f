export type { MigrationTables } from "../../model/migration/tables";
export type { MigrationArgs } from "./args";
export { Migration } from "./migration";
