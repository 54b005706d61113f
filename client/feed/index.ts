export { RateLimitError } from "./errors";
export type { FeedEntry, FeedItem } from "./feed-item";
export { type FeedState, Feeds, type FeedsOptions } from "./feeds";
