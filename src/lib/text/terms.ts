import { stem } from "porter2";
import { normalize } from "../normalize.ts";
import { BASE_FORMS, STOP_WORDS } from "./english.ts";

// Korean has spaces, but joins its particles to the word before them.
export const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{sc=${script}}`)
  .join("")
  .concat("ー");
const LETTER = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}][\\p{M}\\u00ad\\u200c\\u200d]*)`;
const wordOf = (letter: string): string => `${letter}+(?:['’]${letter}+)*(?:(?:\\+\\+|#)(?!\\w))?`;
const TOKEN = `((?:(?=[\\p{L}\\p{N}])[${UNSPACED}]\\p{M}*)+)|${wordOf(LETTER)}|[\\p{Emoji_Presentation}\\p{Extended_Pictographic}]`;
// Unicode's classes take milliseconds to compile, and text of ASCII and common punctuation has no need of them.
const NOT_PLAIN = /[^\s -~£€‐-‧]/;
const PLAIN_TOKEN = new RegExp(wordOf("[A-Za-z\\d]"), "g");
let anyToken: RegExp | undefined;
const CHARACTER = /\P{M}\p{M}{0,30}/gu;
const HUMP = /(?<=[\p{Ll}\p{N}])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|['’]/u;
const CONTRACTION = /^\p{L}+n['’]t$|['’](?:s|d|m|re|ve|ll)$/iu;
// Accents, and the optional vowel marks of Hebrew and Arabic. The marks of Indic scripts are letters, and stay.
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0640|\u0670|\u00ad|\u200c|\u200d/g;
const PLAIN: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const CYRILLIC_ENDING = /(?<=[а-я]{3})(?:[аяыи]ми|[ое]го|[ое]му|[аяыи]х|[аяоеыи]м|[ое]в|[аеиоуыьэюя]{1,2})$/;
const THOUSANDS = /\b\d{1,3}(?:,\d{3})+\b/g;
// "e-mail", "check-in" and "Node.js" are as often written as one word.
const LOOSELY_JOINED = /(?<![\w-])(?:[a-z]{1,2}-[a-z]{2,20}|[a-z]{3,20}(?:-[a-z]{2}|\.js))(?![\w-])/gi;
const LONGEST_WORD = 64;
const CACHED_WORDS = 50_000;

/** Lower case without accents: the form in which two spellings of a name are equal. */
export function fold(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  const plain = normalize(text, "NFKD")
    .toLowerCase()
    .replace(OPTIONAL_MARKS, "")
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter] ?? letter);
  return normalize(plain);
}

/** The term of one word, or none for a stop word. */
export function termOf(word: string): string[] {
  const folded = fold(word);
  // In capitals, "US" and "WHO" are names.
  if (!folded || (STOP_WORDS.has(folded) && !/^[A-Z]{2,}$/.test(word))) return [];
  if (/^[a-z]+$/.test(folded)) return [stem(BASE_FORMS.get(folded) ?? folded)];
  return [folded.replace(CYRILLIC_ENDING, "").replace(/(?<=^\d+)(?:st|nd|rd|th)$/, "")];
}

// It is emptied when full, since keeping the order of use would cost more than the stemming that it saves.
const cache = new Map<string, string[]>();

/** As `terms`, for one word in a script that has spaces. */
export function termsOfWord(word: string): string[] {
  let found = cache.get(word);
  if (!found) {
    const parts = /^[A-Z]?[a-z\d]+$/.test(word) ? [word] : word.replace(CONTRACTION, "").split(HUMP);
    // The whole word is a term too, so that "github" finds "GitHub".
    found = (parts.length > 1 ? [...parts, parts.join("")] : parts).flatMap(termOf);
    if (cache.size === CACHED_WORDS) cache.clear();
    cache.set(word, found);
  }
  return found;
}

/**
 * What a text is indexed and searched by, in order and with repeats: its words folded and stemmed, without stop words.
 * Text written without spaces gives every character and every pair, since a word may start anywhere in it.
 */
export function terms(text: string): string[] {
  const found: string[] = [];
  const spelled = normalize(text, "NFKC")
    .replace(THOUSANDS, (number) => number.replaceAll(",", ""))
    .replace(LOOSELY_JOINED, (word) => `${word} ${word.replace(/[-.]/, "").toLowerCase()}`);
  const addWord = (word: string): void => {
    const whole = word.length > LONGEST_WORD ? [...word].slice(0, LONGEST_WORD).join("") : word;
    for (const term of termsOfWord(whole)) found.push(term);
  };
  if (!NOT_PLAIN.test(spelled)) {
    for (const word of spelled.match(PLAIN_TOKEN) ?? []) addWord(word);
    return found;
  }
  anyToken ??= new RegExp(TOKEN, "gu");
  for (const [token, unspaced] of spelled.matchAll(anyToken)) {
    if (unspaced === undefined) {
      addWord(token);
      continue;
    }
    let previous = "";
    for (const [character] of unspaced.matchAll(CHARACTER)) {
      if (previous) found.push(previous + character);
      found.push(character);
      previous = character;
    }
  }
  return found;
}

/** A phrase as its terms. Its stop words stay, after a hyphen, since they tell "sign up" from "sign off". */
export function phraseKey(phrase: string): string {
  const words = phrase.toLowerCase().match(/[^\s_]+/g) ?? [];
  return words.map((word) => termOf(word)[0] ?? `-${word}`).join(" ");
}

/** FNV-1a, as a signed 32-bit number. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash | 0;
}
