import { LEXICON } from "./lexicon.precomputed.ts";

// General English, made from WordNet by scripts/make-lexicon.ts. A line holds a stem, how specific it is from 0 to 9,
// and its closest relatives. The lines are in the order of their stems.
function findLine(term: string): string | undefined {
  for (let [low, high] = [1, LEXICON.length]; low < high; ) {
    const start = LEXICON.lastIndexOf("\n", ((low + high) >> 1) - 1) + 1;
    const end = LEXICON.indexOf("\n", start);
    const stem = LEXICON.slice(start, LEXICON.indexOf(" ", start));
    if (stem === term) return LEXICON.slice(start, end);
    if (stem < term) low = end + 1;
    else high = start;
  }
  return undefined;
}

const CACHED_TERMS = 50_000;
const found = new Map<string, string[]>();

function fieldsOf(term: string): string[] {
  let fields = found.get(term);
  if (!fields) {
    fields = findLine(term)?.split(" ") ?? [];
    if (found.size === CACHED_TERMS) found.clear();
    found.set(term, fields);
  }
  return fields;
}

export function isEnglish(term: string): boolean {
  return fieldsOf(term).length > 0;
}

/** From 0.1, for a word such as "give" that says little of a topic, to 1. */
export function specificity(term: string): number {
  return (Number(fieldsOf(term)[1] ?? 9) + 1) / 10;
}

/** Closest first. */
export function relativesOf(term: string): string[] {
  return fieldsOf(term).slice(2);
}
