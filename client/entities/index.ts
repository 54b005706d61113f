export type { EntityChange, PartUpdate } from "./change";
export type { ListDeclaration } from "./layout";
export type { Consistency } from "./read";
export { SplitEntities, type SplitEntitiesOptions } from "./split-entities";
