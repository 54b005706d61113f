import * as pulumi from "@pulumi/pulumi";
import { expect, it, vi } from "vitest";
import { Keeper } from "../../components";

it("gives remediation a well-formed right on an adopted scaling target that has no ARN", async () => {
  const policies = [];
  await pulumi.runtime.setMocks({
    call: () => ({ accountId: "123456789012", arn: "arn:aws:iam::123456789012:root", region: "us-east-1" }),
    newResource({ type, name, inputs }) {
      if (name.includes("/targets/") && inputs.policy) policies.push(JSON.parse(inputs.policy));
      return { id: name, state: { ...inputs, arn: type.endsWith(":Target") ? "" : `arn:aws:mock:::${name}` } };
    },
  });
  new Keeper("main", { notify: { page: ["oncall@example.com"], ticket: ["team@example.com"] } }).table("orders", {
    tableName: "orders",
    partitionKey: "id",
    capacity: { read: { min: 5, max: 50 }, write: 5 },
    adopt: { scaling: [{ side: "read" }] },
    alarms: { enabled: false },
  });
  await vi.waitUntil(() => policies.length > 0, 50_000);
  expect(policies[0].Statement).toMatchObject([
    {
      Resource: ["arn:aws:application-autoscaling:us-east-1:123456789012:scalable-target/*"],
      Condition: { StringEquals: { "application-autoscaling:service-namespace": "dynamodb" } },
    },
  ]);
});
