/** DynamoDB ends a Query page once it has read this much. */
export const PAGE_BYTES = 1024 * 1024;

export const MAX_SEGMENTS = 64;

const TYPICAL_ENTRY_BYTES = 600;

/** A range passes its expected count by this many standard deviations about once in 300,000 times. */
const DEVIATIONS = 4.5;

/**
 * The fewest equal hash ranges that hold a collection of `bytes` with no page overflowing. Hashing scatters entries
 * at random, so the fewer of them fit a page, the more room each range is given: 15% at 600 bytes an entry.
 */
export function segmentsFor(bytes: number, entryBytes: number = TYPICAL_ENTRY_BYTES): number {
  // The variance counts twice: once in the range, and once in the page from which `bytes` may have been estimated.
  const margin = 1 + DEVIATIONS * Math.sqrt((2 * entryBytes) / PAGE_BYTES);
  return Math.max(1, Math.ceil((bytes * margin) / PAGE_BYTES));
}
