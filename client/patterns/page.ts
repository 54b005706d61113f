import { wholeOption } from "./options";

/** One page of a longer read. */
export interface Page<Item> {
  items: Item[];
  /** Pass it back for the next page. Undefined on the last. */
  cursor?: string;
}

export interface PageOptions {
  /** The most items to give. Default: 25. */
  limit?: number;
  /** From the page before. Left out, null or empty, the read starts from the beginning. */
  cursor?: string | null;
}

export function pageLimit({ limit }: PageOptions): number {
  return wholeOption("limit", limit ?? 25, 1, 10_000);
}
