import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { Collection } from "tablekeeper/client";

interface Wish {
  productId: string;
  addedAt: number;
}

// Made once, outside the handler, since it remembers how large each wishlist is.
const wishlists = new Collection<Wish>({
  ...JSON.parse(process.env.WISHLISTS as string),
  client: new DynamoDBClient(),
  id: "productId",
});

/** Adds a product to a customer's wishlist if one is given, and returns the list, newest first. */
export async function handler({ customerId, add }: { customerId: string; add?: string }): Promise<string[]> {
  if (add) await wishlists.put(customerId, { productId: add, addedAt: Date.now() });
  const { items } = await wishlists.readAll(customerId, { consistent: add !== undefined });
  return items.sort((a, b) => b.addedAt - a.addedAt).map(({ productId }) => productId);
}
