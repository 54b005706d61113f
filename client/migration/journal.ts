import { createHash } from "node:crypto";
import { JOURNAL_SHARDS, journalPartition } from "../../model/migration/tables";
import { decodeItem } from "../core/decode";
import { encodeItem } from "../core/encode";
import { type Clause, clause, numberValue } from "../core/expression";
import type { Store } from "../core/store";
import type { Profile } from "./profile";

/** A sort key has at most 1 KB, and an item 400. */
const KEYS_PER_INTENT = 350;

/** Says that a write is about to change these entries. It is removed once both tables have the write. */
export interface Intent {
  pk: string;
  sk: string;
  profile: Profile;
  sortKeys: string[];
  /** The revision that the old item gets from this write. */
  revision: number;
  /** When the writer gives up. */
  deadlineMs: number;
}

/** Written ahead of each dual write, so that not even a crash between the two tables goes unnoticed. */
export class Journal {
  constructor(
    private readonly store: Store,
    private readonly table: string,
  ) {}

  /** Opening the same `writeId` again, with the same keys first, replaces its intents. */
  async open(writeId: string, write: Omit<Intent, "pk" | "sk">, signal: AbortSignal): Promise<Intent[]> {
    const { pk, prefix } = this.placeOf(write.profile);
    const intents: Intent[] = [];
    for (let start = 0; start < write.sortKeys.length; start += KEYS_PER_INTENT) {
      const sortKeys = write.sortKeys.slice(start, start + KEYS_PER_INTENT);
      const intent = { ...write, pk, sk: `${prefix}${writeId}#${start}`, sortKeys };
      await this.store.during({ signal }).put(encodeItem(intent));
      intents.push(intent);
    }
    return intents;
  }

  /** Leaves an intent that the writer has opened again, for another try. */
  async close({ pk, sk, revision }: Intent, signal?: AbortSignal): Promise<void> {
    await this.store
      .during({ signal })
      .delete(encodeItem({ pk, sk }), clause`${"revision"} = ${numberValue(revision)}`);
  }

  ofProfile(profile: Profile): AsyncIterable<Intent> {
    const { pk, prefix } = this.placeOf(profile);
    return this.query(pk, clause`begins_with(${"sk"}, ${{ S: prefix }})`);
  }

  inShard(shard: number): AsyncIterable<Intent> {
    return this.query(journalPartition(this.table, shard));
  }

  /** A profile's own key may be longer than a sort key can be. */
  private placeOf(profile: Profile): { pk: string; prefix: string } {
    const digest = createHash("sha256").update(profile).digest();
    const shard = digest.readUInt8() % JOURNAL_SHARDS;
    return { pk: journalPartition(this.table, shard), prefix: `${digest.toString("hex", 0, 16)}#` };
  }

  private async *query(pk: string, test?: Clause): AsyncIterable<Intent> {
    for await (const item of this.store.items({ S: pk }, true, test)) yield decodeItem<Intent>(item);
  }
}
