import { Keeper } from "tablekeeper";

const keeper = new Keeper("shop", { notify: { page: ["oncall@example.com"], ticket: ["team@example.com"] } });

// On-demand, with point-in-time recovery and deletion protection.
const orders = keeper.table("orders", {
  partitionKey: "orderId",
  ttl: "expiresAt",
  indexes: { "by-customer": { partitionKey: "customerId", sortKey: { name: "placedAt", type: "number" } } },
});

export const tableName = orders.tableName;
