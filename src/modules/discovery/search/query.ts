import type { Wording } from "../../../db/text-index/phrases.ts";
import { alternativesFor } from "../../../lib/text/alternatives.ts";
import { addWeight, type InMemoryIndex, type Weights } from "../../../lib/text/in-memory-index.ts";
import { specificity } from "../../../lib/text/lexicon.ts";
import { otherWords } from "../../../lib/text/query-terms.ts";
import type { Vocabulary } from "../../../lib/text/spellings.ts";
import { terms } from "../../../lib/text/terms.ts";

// What a term is worth beside a word that was typed.
const IN_A_VALUE = 0.7;
/** People name folders and files as they like, so only the extension says much of the tool that is wanted. */
const IN_A_PATH = 0.25;
const KIND_OF_VALUE = 0.5;
const SYNONYM = 0.3;
const PART_OF_A_WORD = 0.2;

const QUERY_CHARS = 2000;
const EXTENSION = /\.\w+\W*$/;

/** What a value in the query says of the tool that would take it. */
const KINDS_OF_VALUE: [RegExp, string][] = [
  [/^\W?https?:\/\//, "url"],
  [/^\W?(\.|[a-z]:)?[\\/].*\.\w/i, "file"],
  [/^\W?(\.|[a-z]:)?[\\/]\w/i, "directory"],
];

/** Words that tools use for the same thing. They count even where the query's own word is vague, as verbs are. */
const SYNONYMS = `create make add new generate insert; delete remove erase drop forget; update edit modify change;
  get fetch retrieve read show view open; find search query lookup; write save store; run execute start launch;
  stop kill terminate cancel; copy duplicate; move rename; convert transform; latest recent; folder directory;
  repo repository; image picture photo; website webpage site web url; email mail; docs documentation;
  config settings configuration; db database sql; shell terminal command; chart graph plot diagram; issue ticket bug;
  price cost; place location; open navigate`
  .split(";")
  .map(terms);

/** The query's terms, each weighted by how much it is likely to say about the tool that is wanted. */
export function weighQuery(query: string): Weights {
  const counts: Weights = new Map();
  const count = (text: string, amount: number): void => {
    for (const term of terms(text)) addWeight(counts, term, amount);
  };
  for (const word of query.slice(0, QUERY_CHARS).split(/\s+/)) {
    const kind = KINDS_OF_VALUE.find(([pattern]) => pattern.test(word))?.[1];
    const extension = (kind === "file" && EXTENSION.exec(word)?.[0]) || "";
    count(word.slice(0, word.length - extension.length), kind ? (kind === "url" ? IN_A_VALUE : IN_A_PATH) : 1);
    count(extension, IN_A_VALUE);
    if (kind) count(kind, KIND_OF_VALUE);
  }
  // Saying a word again adds a little.
  return new Map([...counts].map(([term, times]) => [term, Math.min(times, times ** 0.3) * specificity(term)]));
}

/** The query with the index's own words for it: other words and spellings, and names written without spaces. */
export function widen({ text, also = [] }: Wording, query: Weights, index: InMemoryIndex): Weights {
  const wide = new Map(query);
  const include = (term: string, weight: number): void => void wide.set(term, Math.max(wide.get(term) ?? 0, weight));
  const vocabulary: Vocabulary = {
    has: (term) => index.has(term),
    read: () => ({ words: new Set(index.terms()), texts: [] }),
  };
  for (const { of, terms: others, share } of alternativesFor(text.slice(0, QUERY_CHARS), vocabulary)) {
    const weight = Math.max(...of.map((term) => query.get(term) ?? 0));
    // This index knows no phrases, and adds up all the words that a tool has. So it takes only those that it needs.
    const needed = of.length > 1 || of.some((term) => !index.has(term));
    if (needed && others.length === 1) include(others[0] as string, weight * share ** 2);
  }
  for (const group of SYNONYMS.filter((words) => words.some((word) => query.has(word)))) {
    for (const word of group) include(word, SYNONYM);
  }
  for (const guess of otherWords(also, query)) {
    for (const term of guess.terms) include(term, guess.emphasis / guess.terms.length);
  }
  for (const [term, weight] of query) {
    if (term.length < 4) continue;
    for (const known of index.terms()) {
      if (known.length >= 4 && (known.includes(term) || term.startsWith(known)))
        include(known, weight * PART_OF_A_WORD);
    }
  }
  return wide;
}
