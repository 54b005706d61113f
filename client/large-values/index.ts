export { CorruptValueError, ValueTooLargeError } from "./errors";
export { LargeValues } from "./large-values";
export type { LargeValuesOptions, PutValueOptions, StoredValue, StreamedValue, ValueInfo } from "./options";
