// Finds the exchanges that clearly bear on a prompt. Nobody has asked for them, so a wrong one costs more than a missed
// one. A person waits for every prompt, so the work is bounded however many turns are stored.

import type { Database } from "../../../core/host/database.ts";
import { passage } from "../../../db/text-index/passage.ts";
import { idOf, lengthOf, type ShelfPostings } from "../../../db/text-index/postings.ts";
import { specificity } from "../../../lib/text/lexicon.ts";
import { FAINT } from "../../../lib/text/query-terms.ts";
import { terms } from "../../../lib/text/terms.ts";
import { topOf } from "../../../lib/text/top.ts";
import { sum } from "../memories/recall/candidates.ts";
import { readQuery } from "../memories/recall/query.ts";
import type { Shelf } from "./access.ts";
import { selectTurns, type Turn, turnIndex, turnsAfter, turnsBefore } from "./rows.ts";

export interface Exchange {
  client: string;
  at: number;
  /** A turn with the one that it answers, or that answers it. Each `text` is cut to its passage. */
  turns: Turn[];
}

export const PASSAGE_TOKENS = 60;
const MOST = { lookedUp: 30, known: 10, postings: 300, sentences: 2, together: 3, scored: 20, read: 5 };
/** The latest turns with a commoner word than this are too small a part of them to be worth reading. */
const TOO_COMMON = 10 * MOST.postings;

// Evidence is counted in telling words: those that are specific in English, and stand in one turn of 50. The weights were
// fitted to the tuning part of bench/prompt-hook.ts.
const TELLING = 50;
const RAREST = 150;
const NEEDED = 1.3;
const ADDS = { phrase: 0.4, past: 1, wordsAtMost: 4 };
/** The share of a word's weight that a turn gets when only its partner has the word, and loses when neither has. */
const SHARES = { partner: 0.5, missed: 0.15 };
/** Words meet by chance in a long turn, and among many turns. */
const BY_CHANCE = { length: 0.75, usualLength: 40, turns: 0.2, usualTurns: 500 };
/** A few turns cannot show that a word is common, so a smaller store is judged as one of this size. */
const FEWEST_TURNS = 50;
/** What an agent says between its calls is mostly about the next call. */
const BETWEEN_CALLS = 0.5;
/** How much more a turn may show once its partner has been read. */
const FROM_PARTNER = 0.5;

const OF_THE_PAST =
  /\b(?:did|was|were|had|has|have (?:I|we|you)|earlier|previous(?:ly)?|last time|ago|remember|remind)\b/i;
const SENTENCE_END = /(?<=[.!?;])\s+|[\n。！？]/;

interface Word {
  term: string;
  weight: number;
  frequency: number;
}

/** A long prompt asks many things, so each of its sentences is judged by itself. */
interface Sentence {
  words: Word[];
  /** What counts for or against every turn alike. */
  prior: number;
}

const known = (words: Word[]): Word[] => words.filter(({ frequency }) => frequency > 0);
const weightOf = (words: Word[]): number => sum(words.map(({ weight }) => weight));
const costOfLength = (length: number): number =>
  BY_CHANCE.length * Math.log(Math.max(1, length / BY_CHANCE.usualLength));

function wordsOf(prompt: string, postings: ShelfPostings, turns: number): Word[] {
  const asked = [...readQuery(prompt, []).emphasis].flatMap(([term, emphasis]) => (emphasis > FAINT ? term : []));
  // What is asked of a pasted text stands before or after it, and its numbers say little.
  const atEnds = asked.filter((_, place) => Math.min(place, asked.length - 1 - place) < MOST.lookedUp);
  const words: Word[] = [];
  for (const term of topOf(atEnds, MOST.lookedUp, (one) => (/^\d+$/.test(one) ? 0 : specificity(one)))) {
    const frequency = postings.frequency(term);
    const rarity = Math.log(Math.min(RAREST, (turns + 1) / (frequency + 1))) / Math.log(TELLING);
    words.push({ term, frequency, weight: Math.max(0, rarity) * specificity(term) });
    if (known(words).length === MOST.known) break;
  }
  return words;
}

function sentencesOf(prompt: string, all: Word[], turns: number): Sentence[] {
  const byTerm = new Map(all.map((word) => [word.term, word]));
  const costOfTurns = BY_CHANCE.turns * Math.log(turns / BY_CHANCE.usualTurns);
  return prompt.split(SENTENCE_END).flatMap((text) => {
    const words = [...new Set(terms(text))].flatMap((term) => byTerm.get(term) ?? []);
    // Words that no turn has show that the subject is a new one.
    const unknown = weightOf(words.filter(({ frequency }) => frequency === 0)) / (weightOf(words) || 1);
    return words.length > 0 ? { words, prior: (OF_THE_PAST.test(text) ? ADDS.past : 0) - unknown - costOfTurns } : [];
  });
}

/** How clearly a text bears on the prompt. `length` is that of its whole turn. */
function evidenceOf(sentences: Sentence[], text: string[], length: number, partner: string[] = []): number {
  const [own, beside] = [new Set(text), new Set(partner)];
  const standTogether = (first: string, second: string): boolean =>
    own.has(first) && own.has(second) && text.some((term, place) => term === first && text[place + 1] === second);
  const scores = sentences.map(({ words, prior }) => {
    const held = sum(
      words.map(({ term, weight }) => weight * (own.has(term) ? 1 : SHARES.partner * +beside.has(term))),
    );
    const phrase = words.some(({ term }, place) => standTogether(term, words[place + 1]?.term ?? ""));
    const missed = SHARES.missed * (weightOf(words) - held);
    return held > 0 ? prior + Math.min(ADDS.wordsAtMost, held) + (phrase ? ADDS.phrase : 0) - missed : 0;
  });
  return Math.max(0, ...scores) - costOfLength(length);
}

/** Only the latest turns with a common word are read, so older ones are found by a sentence's rarest words together. */
function candidatesFor(postings: ShelfPostings, all: Word[], sentences: Sentence[], except: Set<number>): number[] {
  const weights = new Map<number, number>();
  const add = (found: number[], weight: number): void => {
    for (const posting of found) weights.set(posting, (weights.get(posting) ?? 0) + weight);
  };
  for (const { term, weight, frequency } of known(all))
    if (frequency < TOO_COMMON) add(postings.latest([term], MOST.postings), weight);
  for (const { words } of topOf(sentences, MOST.sentences, ({ words }) => weightOf(known(words)))) {
    const rarest = topOf(known(words), MOST.together, ({ frequency }) => -frequency);
    const [common, together] = [
      rarest.filter(({ frequency }) => frequency > MOST.postings),
      rarest.map(({ term }) => term),
    ];
    if (common.length > 0) add(postings.latest(together, MOST.scored / 2), weightOf(common));
  }
  const score = (posting: number): number => (weights.get(posting) ?? 0) - costOfLength(lengthOf(posting));
  return topOf([...weights.keys()], MOST.scored, score, (posting) => !except.has(idOf(posting))).map(idOf);
}

/** A prompt goes with the last thing said in answer to it, since an agent first says what it is about to do. */
function partnersOf(db: Database, { conversation, place, role, text }: Turn, next: Turn | undefined): Turn[] {
  if (role === "assistant")
    return next?.role === "user" && text.endsWith("?") ? [next] : turnsBefore(db, conversation, place, 1, "user");
  if (next?.role !== "assistant") return [];
  const [prompt] = turnsAfter(db, conversation, place, 1, "user");
  return turnsBefore(db, conversation, prompt?.place ?? Number.MAX_SAFE_INTEGER, 1);
}

/** The best first, and the later of equals. `except` is the number of the conversation that the prompt belongs to. */
export function exchangesBearingOn(db: Database, shelves: Shelf[], prompt: string, except?: number): Exchange[] {
  const index = turnIndex(db);
  const { documents, postings } = index.read(shelves.map(({ shelf }) => shelf));
  if (documents === 0) return [];
  const turns = Math.max(FEWEST_TURNS, documents);
  const words = wordsOf(prompt, postings, turns);
  const sentences = sentencesOf(prompt, words, turns);
  const sql = "SELECT json_group_array(seq) AS seqs FROM conversation_turns WHERE conversation = ?";
  const own = new Set<number>(JSON.parse(db.get<{ seqs: string }>(sql, except ?? null)?.seqs ?? "[]"));
  const likely = index
    .documents(candidatesFor(postings, words, sentences, own))
    .map(({ id, shelf, terms }) => ({
      id,
      shelf,
      length: terms.length,
      evidence: evidenceOf(sentences, terms, terms.length),
    }))
    .filter(({ evidence }) => evidence + FROM_PARTNER > NEEDED)
    .reverse();
  // A long turn may have all the words, but far apart, so it is the passage to be quoted that is judged.
  const cut = (turn: Turn): Turn => ({ ...turn, text: passage(turn.text, words, PASSAGE_TOKENS) });
  return topOf(likely, MOST.read, ({ evidence }) => evidence)
    .flatMap(({ id, shelf, length }) =>
      selectTurns(db, "seq = ?", id).map((whole) => {
        const [next] = turnsAfter(db, whole.conversation, whole.place, 1);
        const [turn, partner] = [cut(whole), partnersOf(db, whole, next).map(cut)];
        const cost = whole.role === "assistant" && next?.role === "assistant" ? BETWEEN_CALLS : 0;
        const evidence = evidenceOf(sentences, terms(turn.text), length, terms(partner[0]?.text ?? "")) - cost;
        const { client } = shelves.find((one) => one.shelf === shelf) as Shelf;
        return { evidence, client, at: turn.at, turns: [turn, ...partner].sort((a, b) => a.place - b.place) };
      }),
    )
    .filter(({ evidence }) => evidence > NEEDED)
    .sort((a, b) => b.evidence - a.evidence);
}
