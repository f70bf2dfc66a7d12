function stir(hash: number, part: number): number {
  const mixed = Math.imul(hash ^ part, 0x85ebca6b);
  const folded = Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
  return folded ^ (folded >>> 13);
}

/** One hash for a kind of feature and up to three values. */
export function mix(kind: number, first = 0, second = 0, third = 0): number {
  return stir(stir(stir(stir(0x2545f491, kind), first), second), third);
}

/** Numbers in [0, 1), the same on every run. */
export function seededRandom(): () => number {
  let count = 0;
  return () => (stir(Math.imul(++count, 0x9e3779b1), 0x2545f491) >>> 0) / 2 ** 32;
}

export function shuffle<T>(items: T[], random: () => number): T[] {
  for (let index = items.length - 1; index > 0; index--) {
    const other = Math.floor(random() * (index + 1));
    [items[index], items[other]] = [items[other] as T, items[index] as T];
  }
  return items;
}
