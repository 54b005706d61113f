import { type AttributeSize, itemBytes, largestAttributes, MAX_ITEM_BYTES } from "../../model/item-size";
import type { RawItem } from "./decode";
import { InvalidInputError } from "./errors";

/** An item is over DynamoDB's 400 KB, and was not sent. */
export class ItemTooLargeError extends InvalidInputError {
  override name = "ItemTooLargeError";

  constructor(
    label: string,
    readonly bytes: number,
    readonly largest: AttributeSize[],
  ) {
    super(
      label,
      `has ${bytes} bytes, and DynamoDB holds at most ${MAX_ITEM_BYTES}. Its largest attributes are ` +
        `${largest.map((attribute) => `${attribute.name} (${attribute.bytes})`).join(", ")}. ` +
        "Split it, or keep those as large values.",
    );
  }
}

/** Gives back a whole item, keys included, if it fits. */
export function checkItemSize(item: RawItem, label = "The item"): RawItem {
  const bytes = itemBytes(item);
  if (bytes > MAX_ITEM_BYTES) throw new ItemTooLargeError(label, bytes, largestAttributes(item));
  return item;
}
