import type { Vocabulary } from "../../lib/text/spellings.ts";
import type { ShelfPostings } from "./postings.ts";
import { idOf } from "./postings.ts";
import type { TextIndex } from "./text-index.ts";

/** The smallest shelves are read whole, up to this many terms in all. That is about 1,500 notes. */
const TERMS_READ = 30_000;
/** The larger ones are asked for the likely spellings of this many words, which takes some milliseconds for each. */
const WORDS_PROBED = 2;
const DOCUMENTS_PROBED = 20;
/** Each spelling is sought in every segment of the index, so among this many documents only the likeliest are. */
const VERY_LARGE = { documents: 100_000, spellings: 80 };

/** The words on some shelves. The postings hold only hashes, so words are read from the documents, and only on demand. */
export function vocabularyOf(
  index: TextIndex,
  shelves: number[],
  { documents, postings }: { documents: number; postings: ShelfPostings },
): Vocabulary {
  const texts: string[][] = [];
  const words = new Set<string>();
  const read = (found: number[]): void => {
    for (const { terms } of index.documents(found.map(idOf))) {
      texts.push(terms);
      for (const term of terms) words.add(term);
    }
  };
  let large: ShelfPostings | undefined;
  let asked = 0;
  return {
    has: (term) => postings.latest([term], 1).length > 0,
    read(likely) {
      if (asked++ === 0) {
        const small = index.smallest(shelves, TERMS_READ);
        if (small.length > 0) read(index.read(small).postings.all());
        if (small.length < shelves.length) large = index.read(shelves.filter((one) => !small.includes(one))).postings;
      }
      const sought = documents < VERY_LARGE.documents ? likely : likely.slice(0, VERY_LARGE.spellings);
      if (large && sought.length > 0 && asked <= WORDS_PROBED) read(large.some(sought, DOCUMENTS_PROBED));
      return { words, texts };
    },
  };
}
