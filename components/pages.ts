interface Page<Entry> {
  entries: Entry[];
  room: number;
}

/**
 * Gathers what a program adds one call at a time into resources that list it all, such as a dashboard.
 *
 * A program never says that it has added its last table, and no resource may be created inside `apply`. So a
 * page's resource is created with its first entry, from a promise of its entries. The page closes when it is
 * full or the program yields, and a later entry opens the next one.
 */
export class Pages<Entry> {
  private count = 0;
  private open?: Page<Entry>;

  constructor(
    private readonly capacity: number,
    private readonly createPage: (number: number, entries: Promise<Entry[]>) => void,
  ) {}

  /** The number of the page that an entry of this size would go on. */
  pageFor(size: number): number {
    return this.open && this.open.room >= size ? this.count : this.count + 1;
  }

  add(entry: Entry, size = 1): void {
    const page = this.open && this.pageFor(size) === this.count ? this.open : this.openPage();
    page.entries.push(entry);
    page.room -= size;
  }

  private openPage(): Page<Entry> {
    const page = { entries: [], room: this.capacity };
    this.open = page;
    const closed = Promise.resolve().then(() => {
      if (this.open === page) this.open = undefined;
      return page.entries;
    });
    this.createPage(++this.count, closed);
    return page;
  }
}
