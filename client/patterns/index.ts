export { CursorError } from "../core/cursor";
export { ConflictError } from "./errors";
export { type ItemMeasure, measureItem } from "./measure-item";
export type { PatternOptions } from "./options";
export type { Page, PageOptions } from "./page";
