/** Runs `act` on each value, `width` at a time. After a failure it starts no more, and throws once the rest have ended. */
export async function forEachAtOnce<T>(
  values: Iterable<T>,
  width: number,
  act: (value: T) => Promise<void>,
): Promise<void> {
  const queue = values[Symbol.iterator]();
  const failures: unknown[] = [];
  const work = async (): Promise<void> => {
    while (failures.length === 0) {
      const next = queue.next();
      if (next.done) return;
      await act(next.value).catch((error) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: width }, work));
  if (failures.length > 0) throw failures[0];
}
