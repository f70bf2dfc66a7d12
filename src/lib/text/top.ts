/** How many times `limit` items are tried, best first, before `admits` is asked about the others. */
const FIRST_TRIED = [3, 25];

function highest<Item>(
  items: Item[],
  limit: number,
  scoreOf: (item: Item) => number,
  admits?: (item: Item) => boolean,
): Item[] {
  let kept: { item: Item; score: number }[] = [];
  let floor = Number.NEGATIVE_INFINITY;
  const best = (): typeof kept => kept.sort((a, b) => b.score - a.score).slice(0, limit);
  for (const item of items) {
    const score = scoreOf(item);
    if (score <= floor || admits?.(item) === false || kept.push({ item, score }) < 2 * limit) continue;
    kept = best();
    floor = kept.at(-1)?.score ?? floor;
  }
  return best().map(({ item }) => item);
}

/**
 * The `limit` items that score highest, best first and equals in their given order, without sorting all the rest.
 * `admits` may be slow: it is asked only about items that could still be among them. Where it turns most away,
 * `enough` of them will do.
 */
export function topOf<Item>(
  items: Item[],
  limit: number,
  scoreOf: (item: Item) => number,
  admits?: (item: Item) => boolean,
  enough = limit,
): Item[] {
  if (!admits) return highest(items, limit, scoreOf);
  const admitted: Item[] = [];
  let tried = 0;
  for (const times of FIRST_TRIED) {
    for (const item of highest(items, times * limit, scoreOf).slice(tried)) {
      if (admits(item) && admitted.push(item) === limit) return admitted;
    }
    tried = times * limit;
    if (tried >= items.length || admitted.length >= enough) return admitted;
  }
  return highest(items, limit, scoreOf, admits);
}
