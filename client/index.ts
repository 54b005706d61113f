export * from "./collection";
export * from "./entities";
export * from "./feed";
export * from "./large-values";
export * from "./migration";
export * from "./patterns";
export * from "./sharding";
export * from "./versions";
