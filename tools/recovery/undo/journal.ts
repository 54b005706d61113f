import { closeSync, existsSync, fsyncSync, openSync, truncateSync, writeFileSync } from "node:fs";
import { LineFile, linesOf } from "./line-file";
import { fileBytes, type RunFiles } from "./run-files";

/** What became of a change. */
export const STATES = [
  // Not written. An item with no line is waiting too.
  "waiting",
  // A write is about to go out.
  "sent",
  // The write got no answer, and the item is as the window left it.
  "unconfirmed",
  // A delete took a later write with it, and the item is being put back.
  "removed",
  // DynamoDB confirmed the write.
  "undone",
  // The write got no answer, and the item shows it.
  "shown",
  // The same for a delete, whose answer would have shown what it removed.
  "unseen",
  // The item had its old values.
  "already",
  // The item was left as it is.
  "conflict",
] as const;
export type ItemState = (typeof STATES)[number];

/** A line of changes.jsonl, counted from 1, then its state, and for some states a record. Its last state counts. */
const LINE = /^(\d+) ([a-z]+)(?: (.*))?$/s;

/**
 * The state of each change, by its line in the file of changes. A state goes to the operating system before the step
 * that depends on it, so that a killed command loses none. In memory a change takes one byte.
 */
export class Journal {
  private readonly states: Uint8Array;
  /** The conflict records of the few items that are `unconfirmed` or `removed`. */
  private readonly openRecords = new Map<number, string>();
  private wholeBytes = 0;
  private fd?: number;
  private failure?: unknown;

  private constructor(
    private readonly files: RunFiles,
    changes: number,
  ) {
    this.states = new Uint8Array(changes + 1);
  }

  static async read(files: RunFiles, changes: number): Promise<Journal> {
    const journal = new Journal(files, changes);
    for await (const [line, state, record] of journal.entries()) journal.remember(line, state, record);
    return journal;
  }

  stateOf(line: number): ItemState {
    return STATES[this.states[line] as number] as ItemState;
  }

  openRecordOf(line: number): string | undefined {
    return this.openRecords.get(line);
  }

  counts(): Record<ItemState, number> {
    const counts = Object.fromEntries(STATES.map((state) => [state, 0])) as Record<ItemState, number>;
    for (let line = 1; line < this.states.length; line++) counts[this.stateOf(line)]++;
    return counts;
  }

  /** `record` is the item's line in the file of conflicts, or for `unseen` its key. */
  note(line: number, state: ItemState, record?: string): void {
    // After a full disk has cut a line, another would be joined to it.
    if (this.failure) throw this.failure;
    if (this.fd === undefined) {
      if (fileBytes(this.files.journal) > this.wholeBytes) truncateSync(this.files.journal, this.wholeBytes);
      this.fd = openSync(this.files.journal, "a", 0o600);
    }
    try {
      writeFileSync(this.fd, record ? `${line} ${state} ${record}\n` : `${line} ${state}\n`);
    } catch (error) {
      this.failure = error;
      throw error;
    }
    // This record is the only copy of a later write.
    if (state === "removed") fsyncSync(this.fd);
    this.remember(line, state, record);
  }

  /** Writes the file of conflicts anew, so that it has each item once however many runs there were. */
  async close(): Promise<void> {
    if (this.fd !== undefined) {
      fsyncSync(this.fd);
      closeSync(this.fd);
      this.fd = undefined;
    }
    const conflicts = new LineFile(this.files.conflicts);
    try {
      if (this.counts().conflict > 0) {
        for await (const [, state, record] of this.entries()) if (state === "conflict") conflicts.write(String(record));
      }
      for (const record of this.openRecords.values()) conflicts.write(record);
    } finally {
      conflicts.close();
    }
  }

  private remember(line: number, state: ItemState, record?: string): void {
    this.states[line] = STATES.indexOf(state);
    if (record && (state === "unconfirmed" || state === "removed")) this.openRecords.set(line, record);
    else this.openRecords.delete(line);
  }

  /** A last line with no end was cut by a kill or a full disk, and the step that depended on it was never taken. */
  private async *entries(): AsyncIterable<[line: number, state: ItemState, record?: string]> {
    const { journal } = this.files;
    if (!existsSync(journal)) return;
    const bytes = fileBytes(journal);
    this.wholeBytes = 0;
    for await (const text of linesOf(journal)) {
      const end = this.wholeBytes + Buffer.byteLength(text) + 1;
      if (end > bytes) return;
      const [, line, state, record] = LINE.exec(text) ?? [];
      if (!STATES.includes(state as ItemState) || Number(line) >= this.states.length) {
        throw new Error(`${journal} is not as the undo wrote it, at byte ${this.wholeBytes}. Put the original back.`);
      }
      this.wholeBytes = end;
      yield [Number(line), state as ItemState, record];
    }
  }
}
