/**
 * Works on the items in their order, `width` at a time. After a failure it starts no more, and throws once the work in
 * progress has ended.
 */
export async function eachAtOnce<Item>(
  items: Item[],
  width: number,
  work: (item: Item, index: number) => Promise<void>,
): Promise<void> {
  const queue = items.entries();
  const failures: unknown[] = [];
  async function takeTurns(): Promise<void> {
    try {
      for (const [index, item] of queue) if (failures.length === 0) await work(item, index);
    } catch (error) {
      failures.push(error);
    }
  }
  await Promise.all(Array.from({ length: width }, takeTurns));
  if (failures.length > 0) throw failures[0];
}
