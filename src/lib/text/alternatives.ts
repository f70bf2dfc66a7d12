import { STOP_WORDS } from "./english.ts";
import { inGlossary, relatedPhrases } from "./glossary/glossary.ts";
import { isEnglish } from "./lexicon.ts";
import { type Spelling, storedSpellings, type Vocabulary, withOtherArticles } from "./spellings.ts";
import { fold, phraseKey, termOf, terms } from "./terms.ts";

/** Words that a text may have in place of some of the query's. */
export interface Alternative {
  /** The query's terms that it stands for. */
  of: string[];
  /** These must stand together, in this order. */
  terms: string[];
  /** What it is worth beside the query's own words, from 0 to 1. */
  share: number;
}

const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:\+\+|#)?/gu;
const WORDS_READ = 300;
const LONGEST_PHRASE = 4;
/** Finding the stored spellings of a word takes about a millisecond. */
const UNKNOWN_WORDS = 6;
const JOINED_SHARE = 0.9;
const PLURAL_SHARE = 0.9;
const NO_VOWEL = /^[b-df-hj-np-tv-xz]{2,}$/;
const INITIALS_SHARE = 0.6;
/** "Sign up" is indexed as "sign", which may as well be another word. */
const WITHOUT_STOP_WORD = 0.5;
/** In "package manager", neither word has its usual meaning. */
const INSIDE_A_PHRASE = 0.5;

interface Word {
  typed: string;
  folded: string;
  key: string;
  terms: string[];
}

/** Every run of neighbouring words, the longest first. */
function runsOf(words: Word[]): Word[][] {
  return Array.from({ length: LONGEST_PHRASE }, (_, shorter) => LONGEST_PHRASE - shorter).flatMap((length) =>
    words.slice(length - 1).map((_, start) => words.slice(start, start + length)),
  );
}

function fromGlossary(key: string, factor: number): Spelling[] {
  return [...relatedPhrases(key)].map(([phrase, share]): Spelling => {
    const words = phrase.split(" ");
    const indexed = words.filter((word) => !word.startsWith("-"));
    return [indexed, factor * share * (indexed.length === 1 && words.length > 1 ? WITHOUT_STOP_WORD : 1)];
  });
}

/** The stemmer leaves the plural of a short form that has no vowel, so "PDFs" and "PDF" are two terms. */
function otherNumber({ key, typed }: Word): Spelling[] {
  if (!NO_VOWEL.test(key)) return [];
  if (!key.endsWith("s")) return inGlossary(`${key}s`) ? [] : [[[`${key}s`], PLURAL_SHARE]];
  // In "HTTPS" and "AWS" the letter belongs to the name.
  if (typed.endsWith("S") || inGlossary(key) || key.length < 3) return [];
  const singular = key.slice(0, -1);
  return [[[singular], PLURAL_SHARE], ...fromGlossary(singular, 1)];
}

/** "Health check" as "healthcheck", and "largest contentful paint" as "lcp". */
function shortened(run: Word[]): Spelling[] {
  const words = run.map(({ folded }) => folded);
  if (STOP_WORDS.has(words[0] ?? "") || words.every((word) => /^\d+$/.test(word))) return [];
  const joined: Spelling = [termOf(words.join("")), JOINED_SHARE];
  if (words.length === 2) return [joined];
  if (words.some((word) => STOP_WORDS.has(word))) return [];
  const initials = words.map((word) => word[0]).join("");
  return isEnglish(initials) ? [joined] : [joined, [[initials], INITIALS_SHARE]];
}

/**
 * The other ways in which a text may say what the query says, best first. Most are in no text at all.
 *
 * @example
 * alternativesFor("which db", vocabulary); // [{ of: ["db"], terms: ["databas"], share: 0.9 }, ...]
 */
export function alternativesFor(query: string, vocabulary: Vocabulary): Alternative[] {
  const all = query.match(WORD) ?? [];
  const words = all
    .filter((_, place) => Math.min(place, all.length - 1 - place) < WORDS_READ / 2)
    .map((typed): Word => ({ typed, folded: fold(typed), key: phraseKey(typed), terms: terms(typed) }));
  const found = new Map<string, Alternative>();
  const inPhrase = new Set<Word>();
  const unknown = new Set<string>();

  const spellingsOf = ({ typed, folded, key }: Word): Spelling[] => {
    const known = inGlossary(key) || (isEnglish(key) && !/^[A-Z]{3,}$/.test(typed));
    if (known || unknown.size === UNKNOWN_WORDS || unknown.has(key) || vocabulary.has(key))
      return withOtherArticles(key);
    unknown.add(key);
    return [...withOtherArticles(key), ...storedSpellings(folded, key, vocabulary)];
  };
  for (const run of runsOf(words)) {
    const of = [...new Set(run.flatMap((word) => word.terms))];
    const [first] = run;
    if (!first || of.length === 0) continue;
    const key = run.map((word) => word.key).join(" ");
    const spellings = [
      ...fromGlossary(key, run.every((word) => inPhrase.has(word)) ? INSIDE_A_PHRASE : 1),
      ...(run.length > 1 ? shortened(run) : [...spellingsOf(first), ...otherNumber(first)]),
    ];
    if (inGlossary(key)) for (const word of run) inPhrase.add(word);
    for (const [other, share] of spellings) {
      const name = `${of}=${other}`;
      if (other.every((term) => of.includes(term)) || share <= (found.get(name)?.share ?? 0)) continue;
      found.set(name, { of, terms: other, share });
    }
  }
  return [...found.values()].sort((a, b) => b.share - a.share);
}

const IDENTIFIER = /(?<![a-z\d])[a-z\d]{1,40}(?:[._:/-][a-z\d]{1,40}){1,8}/gi;
const DATE = /^(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}$)/;

/** The query's versions, addresses and codes, each as the runs of terms that a text would have for the whole of it. */
export function identifiersIn(query: string): string[][][] {
  return [...new Set(query.match(IDENTIFIER))]
    .filter((text) => /\d/.test(text) && !DATE.test(text) && !/^\d+-[a-z]+$/i.test(text))
    .map((text) => {
      const bare = text.replace(/^v(?=\d)/i, "");
      const other = /^\d/.test(bare) ? `v${bare}` : bare.replace(/[\W_]/g, "");
      return [terms(bare), terms(other)];
    });
}
