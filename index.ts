import * as pulumi from "@pulumi/pulumi";
import { fromStackConfig } from "./components";

const { keeper, clientConfigs } = fromStackConfig("main", pulumi.runtime.allConfig());

export const tables = clientConfigs;
export const topics = keeper.monitoring === "off" ? {} : { page: keeper.pageTopic.arn, ticket: keeper.ticketTopic.arn };
