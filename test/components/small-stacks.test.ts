import { describe, expect, it } from "vitest";
import { monthlyCost } from "../../plan/cost";
import { ofType, planConfig, planProgram } from "../support/plan";

const tables = { orders: { partitionKey: "id", indexes: { "by-day": { partitionKey: "day" } } } };
const kinds = (resources) => [
  ...new Set(resources.filter(({ type }) => type.startsWith("aws:")).map(({ type }) => type.split(":")[2])),
];

describe("monitoring: off", () => {
  it.each(["off", false])("is tables alone, and costs nothing, when written as %s", async (monitoring) => {
    const resources = await planConfig({ monitoring, tables, notify: { page: ["oncall@example.com"] } });
    expect(kinds(resources).sort()).toEqual(["GlobalSecondaryIndex", "Table", "TableItem"]);
    expect(
      ofType(resources, "Table")
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["main/control", "main/table/orders"]);
    expect(monthlyCost(resources)).toMatchObject({ tables: [{ key: "orders" }], total: { min: 0 } });
  });

  it("tells a program that asks for a topic why there is none", async () => {
    const plan = planProgram(`new tablekeeper.Keeper("main", { monitoring: "off" }).pageTopic;`);
    await expect(plan).rejects.toThrow("there is no page topic with monitoring: off");
  });
});
