import { distance } from "fastest-levenshtein";
import { inGlossary } from "./glossary/glossary.ts";
import { isEnglish } from "./lexicon.ts";
import { termOf } from "./terms.ts";

/** What is known of the words in the texts that are searched. */
export interface Vocabulary {
  has(term: string): boolean;
  /** The terms of all the texts or, where those are too many, of some that hold one of `likely`, likeliest first. */
  read(likely: string[]): { words: ReadonlySet<string>; texts: readonly (readonly string[])[] };
}

/** Terms that stand together, and what they are worth beside the word that was typed. */
export type Spelling = [terms: string[], share: number];

const SHARES = { slip: 0.8, twoSlips: 0.6, split: 0.8, prefix: 0.6, contraction: 0.5, initials: 0.5, article: 0.9 };
const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];
const VOWELS = [..."aeiou"];
const LONGEST_WORD = 24;
/** More readings than this of one short form are chance. */
const MOST_READINGS = 3;

/**
 * The terms of the words that are one slip away, likeliest first: known words, and then those with the commonest
 * kinds of slip. A changed letter makes another word of a short one too easily.
 */
function oneSlipFrom(word: string): string[] {
  if (word.length < 4 || !/^[a-z]+$/.test(word)) return [];
  const places = Array.from({ length: word.length + 1 }, (_, place) => place);
  const edited = (removed: number, added: (place: number) => string[]): string[] =>
    places.flatMap((place) => added(place).map((text) => word.slice(0, place) + text + word.slice(place + removed)));
  const changed = (letters: string[]): string[] => (word.length > 4 ? edited(1, () => letters) : []);
  const spellings = [
    ...edited(2, (place) => [word.charAt(place + 1) + word.charAt(place)]),
    ...changed([""]),
    ...edited(0, (place) => [word.charAt(place)]),
    ...edited(0, () => VOWELS),
    ...changed(VOWELS),
    ...edited(0, () => LETTERS),
    ...changed(LETTERS),
  ];
  const found = [...new Set(spellings)].flatMap(termOf);
  return [...new Set([...found.filter((term) => isEnglish(term) || inGlossary(term)), ...found])];
}

/** "healthcheck" as two stored words, or "ab1234567" as up to three. */
function splitOf(word: string, words: ReadonlySet<string>, parts: number): string[] | undefined {
  const shortest = /\d/.test(word) ? 1 : 3;
  for (let end = word.length - shortest; end >= shortest; end--) {
    const [[first = ""], [second = ""]] = [termOf(word.slice(0, end)), termOf(word.slice(end))];
    if (!words.has(first)) continue;
    const rest = words.has(second) ? [second] : parts > 2 && splitOf(word.slice(end), words, parts - 1);
    if (rest) return [first, ...rest];
  }
  return undefined;
}

function withInitials(word: string, texts: readonly (readonly string[])[]): string[][] {
  const found = new Set<string>();
  const letters = [...word];
  for (const text of texts) {
    for (let start = 0; start < text.length; start++) {
      if (text[start]?.[0] === letters[0] && letters.every((letter, place) => text[start + place]?.[0] === letter))
        found.add(text.slice(start, start + letters.length).join(" "));
    }
  }
  return [...found].map((phrase) => phrase.split(" "));
}

/** The stored words that a folded word may be a misspelling or a short form of. `term` is its term, which none is. */
export function storedSpellings(word: string, term: string, vocabulary: Vocabulary): Spelling[] {
  if (word.length < 3 || word.length > LONGEST_WORD) return [];
  const slips = oneSlipFrom(word);
  const { words, texts } = vocabulary.read(slips);
  const split = splitOf(word, words, /\d/.test(word) ? 3 : 2);
  const found: Spelling[] = split ? [[split, SHARES.split]] : [];
  // A number that is nearly right is another number.
  if (/\d/.test(word)) return found;

  const stored = [...words];
  const within = (most: number): string[] =>
    stored.filter(
      (one) => one[0] === term[0] && Math.abs(one.length - term.length) <= most && distance(one, term) <= most,
    );
  const near = [...new Set([...slips.filter((one) => words.has(one)), ...(term.length > 4 ? within(1) : [])])];
  const add = (all: string[], share: number): void => void found.push(...all.map((one): Spelling => [[one], share]));
  add(near, SHARES.slip);
  if (near.length === 0 && term.length > 7) add(within(2), SHARES.twoSlips);

  const few = <Reading>(readings: Reading[]): Reading[] => (readings.length <= MOST_READINGS ? readings : []);
  add(few(stored.filter((one) => one.startsWith(term))), SHARES.prefix);
  add(
    stored.filter((one) => one.length > 3 && word.startsWith(one) && !isEnglish(one)),
    SHARES.prefix,
  );
  if (/^[a-z][b-df-hj-np-tv-z]{2,5}$/.test(word)) {
    const contracted = new RegExp(`^${[...word].join("[aeiou]*")}`);
    add(few(stored.filter((one) => contracted.test(one))), SHARES.contraction);
  }
  if (word.length <= 5) for (const phrase of few(withInitials(word, texts))) found.push([phrase, SHARES.initials]);
  return found;
}

/** The articles, conjunctions and prepositions that Arabic and Hebrew write as the start of the next word. */
const JOINED: [script: RegExp, prefixes: string[]][] = [
  [/^[\u0621-\u064a]+$/, ["", "ال", "وال", "بال", "لل", "فال", "كال", "و", "ب", "ل"]],
  [/^[\u05d0-\u05ea]+$/, ["", "ה", "ב", "ל", "ו", "מ", "ש", "כ", "וה", "שה", "מה", "וב", "ול"]],
];
const SHORTEST_STEM = 3;

/** The word without what may be joined to its start, and with each of the others in its place. */
export function withOtherArticles(term: string): Spelling[] {
  const prefixes = JOINED.find(([script]) => script.test(term))?.[1] ?? [];
  const stems = prefixes
    .filter((prefix) => term.startsWith(prefix) && term.length - prefix.length >= SHORTEST_STEM)
    .map((prefix) => term.slice(prefix.length));
  // Every word's likeliest forms then come before any word's rarer ones.
  return stems.flatMap((stem) =>
    prefixes.map((prefix, place): Spelling => [[prefix + stem], SHARES.article - place / 100]),
  );
}
