export type { Account, DashboardBody } from "./body";
export { OVERVIEW_TABLES_PER_PAGE, overviewDashboard } from "./overview";
export { tableDashboard } from "./table";
