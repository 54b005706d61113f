interface Batch<Entry> {
  entries: Entry[];
  room: number;
}

/**
 * Gathers what a program adds one call at a time into resources that list it all, such as a dashboard.
 *
 * A program never says that it has added its last table, and no resource may be created inside `apply`. So a
 * batch's resource is created with its first entry, from a promise of its entries. The batch closes when it is
 * full or the program yields, and a later entry opens the next one.
 */
export class ResourceBatcher<Entry> {
  private count = 0;
  private open?: Batch<Entry>;

  constructor(
    private readonly capacity: number,
    private readonly createResource: (number: number, entries: Promise<Entry[]>) => void,
  ) {}

  /** The number, from 1, of the batch that an entry of this size would go in. */
  batchFor(size: number): number {
    return this.open && this.open.room >= size ? this.count : this.count + 1;
  }

  add(entry: Entry, size = 1): void {
    const batch = this.open && this.batchFor(size) === this.count ? this.open : this.openBatch();
    batch.entries.push(entry);
    batch.room -= size;
  }

  private openBatch(): Batch<Entry> {
    const batch = { entries: [], room: this.capacity };
    this.open = batch;
    const closed = Promise.resolve().then(() => {
      if (this.open === batch) this.open = undefined;
      return batch.entries;
    });
    this.createResource(++this.count, closed);
    return batch;
  }
}
