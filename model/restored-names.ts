const MAX_TABLE_NAME_LENGTH = 255;

/** How a restored table's name ends: the moment that it holds, in UTC, and perhaps a label. */
const RESTORED_SUFFIX = /-restored-(\d{8}T\d{6}Z(?:-[a-z0-9]+)?)$/;

/** What sets a restored table's name apart from its original's. Undefined for any other name. */
export function restoreStamp(tableName: string): string | undefined {
  return RESTORED_SUFFIX.exec(tableName)?.[1];
}

/** Leaves room for the longest suffix, so that a long name is cut alike for every restore. */
const MAX_ORIGINAL_LENGTH = MAX_TABLE_NAME_LENGTH - 40;

/** The start of the name that a table shares with all that were restored from it, or from those. */
export function originalName(tableName: string): string {
  return tableName.replace(RESTORED_SUFFIX, "").slice(0, MAX_ORIGINAL_LENGTH);
}

/** The same restore always gets the same name, which is how a second run finds the first one's work. */
export function restoredName(tableName: string, at: Date, label?: string): string {
  const stamp = at.toISOString().replace(/[-:]|\.\d+/g, "");
  return `${originalName(tableName)}-restored-${stamp}${label ? `-${label}` : ""}`;
}
