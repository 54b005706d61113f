import { join } from "node:path";
import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { buildSync } from "esbuild";
import { Keeper } from "tablekeeper";

const keeper = new Keeper("shop", { notify: { page: ["oncall@example.com"], ticket: ["team@example.com"] } });

const wishlists = keeper.table("wishlists", {
  partitionKey: "customerId",
  sortKey: "sk",
  capacity: { read: { min: 5, max: 1000 }, write: { min: 5, max: 200 } },
  collection: true,
});

const role = new aws.iam.Role("wishlist", {
  assumeRolePolicy: aws.iam.assumeRolePolicyForPrincipal({ Service: "lambda.amazonaws.com" }),
});
const logging = new aws.iam.RolePolicyAttachment("wishlist-logs", {
  role: role.name,
  policyArn: aws.iam.ManagedPolicy.AWSLambdaBasicExecutionRole,
});
const access = wishlists.grantReadWrite(role);

const { outputFiles } = buildSync({
  entryPoints: [join(__dirname, "wishlist.ts")],
  bundle: true,
  minify: true,
  platform: "node",
  write: false,
});

const wishlist = new aws.lambda.Function(
  "wishlist",
  {
    role: role.arn,
    runtime: "nodejs24.x",
    handler: "index.handler",
    code: new pulumi.asset.AssetArchive({ "index.js": new pulumi.asset.StringAsset(outputFiles[0].text) }),
    memorySize: 512,
    timeout: 10,
    environment: { variables: { WISHLISTS: pulumi.jsonStringify(wishlists.clientConfig) } },
  },
  { dependsOn: [logging, access] },
);

export const functionName = wishlist.name;
