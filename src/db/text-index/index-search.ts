import { groupBy } from "../../lib/group-by.ts";
import { FAINT } from "../../lib/text/query-terms.ts";
import { type Need, type Strength, StrengthScale } from "../../lib/text/strength.ts";
import { topOf } from "../../lib/text/top.ts";
import { type Addition, findPhrases, type Phrase, standsAt, type Wording } from "./phrases.ts";
import type { ShelfPostings, TextDocument } from "./postings.ts";
import { familyOf, idOf, lengthOf } from "./postings.ts";
import type { TextIndex } from "./text-index.ts";
import { vocabularyOf } from "./vocabulary.ts";

// BM25's usual constants.
const K1 = 1.2;
const B = 0.75;
/** What a word is worth that only begins like the one asked for. */
const RELATIVE = 0.5;
const TERMS_LOOKED_UP = 256;
const TERMS_USED = 48;
/** Postings read in full. Commoner terms then only add to the documents that rarer ones have found. */
const POSTINGS_BUDGET = 10_000;
/** A term in this many documents has no need of words that only begin like it. */
const WELL_KNOWN = 1000;
const NARROWING_TERMS = 4;
/** A common term with less than this share of the query's weight is not worth the time to read it. */
const NARROWING_SHARE = 0.05;
/** Of the documents that have only common terms, the latest are read: this many for each one that is wanted. */
const LATEST_READ = 5;
/** For the strength of a match, a term in one of this many documents is as telling as any. */
const TELLING = 50;
/** Where this many documents have the query's own word, a loose substitute is less likely to mean the same. */
const IN_USE = 3;
const BESIDE_A_WORD_IN_USE = 0.5;
/** Short forms and spellings have at least this share. */
const CLOSE = 0.8;

export interface QueryTerm {
  term: string;
  /** Its inverse document frequency, times the emphasis that the query gave it. */
  weight: number;
  /** It is not one of the query's terms, but an identifier as a whole or one of the caller's other words. */
  added?: "identifier" | "also";
}

export interface Match {
  id: number;
  length: number;
  /** The BM25 score for each of `IndexSearch.terms`. */
  scores: number[];
  /** The weight of the query's pairs of terms that stand together in the document too. */
  together: number;
}

interface Probe {
  /** A term or a family. */
  word: string;
  frequency: number;
  weight: number;
}

interface LookedUp extends QueryTerm, Need {
  probes: Probe[];
  others: Omit<Substitute, "place">[];
}

/** A phrase as it counts in the place of one of `IndexSearch.terms`. */
interface Substitute extends Phrase {
  place: number;
  weight: number;
}

const wordsIn = (probes: Probe[]): string[] => probes.map(({ word }) => word);

/** Whether one word is the other with a longer ending, give or take a letter. */
function related(one: string, other: string): boolean {
  const shared = Math.min(one.length, other.length) - 1;
  return one.startsWith(other.slice(0, shared));
}

/** One query against some shelves: quick candidates from the postings, and exact scores for any documents. */
export class IndexSearch {
  /** The query's terms that are worth looking for, in its order. */
  readonly terms: QueryTerm[];
  readonly #index: TextIndex;
  readonly #postings: ShelfPostings;
  readonly #averageLength: number;
  readonly #probes: Probe[];
  readonly #substitutes: Substitute[];
  readonly #scale: StrengthScale;
  /** For each document that has been scored, the share of each of `terms` that it holds. */
  readonly #held = new Map<number, number[]>();

  /** `query` gives each term its emphasis, 1 being normal. With `wording`, other words for them are found too. */
  constructor(index: TextIndex, shelves: number[], query: Map<string, number>, wording: Wording = { text: "" }) {
    this.#index = index;
    const { documents, length, postings } = index.read(shelves);
    this.#postings = postings;
    this.#averageLength = length / documents || 1;
    const rarity = (frequency: number): number =>
      Math.log(1 + Math.max(0.5, documents - frequency + 0.5) / (frequency + 0.5));
    const probe = (word: string, emphasis: number): Probe => {
      const frequency = documents > 0 ? postings.frequency(word) : 0;
      return { word, frequency, weight: emphasis * rarity(frequency) };
    };
    const telling = rarity(Math.max(1, documents / TELLING));
    const vocabulary = vocabularyOf(index, shelves, { documents, postings });
    const { additions, phrases } =
      documents > 0 ? findPhrases(wording, query, { documents, postings, vocabulary }) : { additions: [], phrases: [] };

    const lookUp = ({ term, emphasis, also }: Addition, own: boolean): LookedUp => {
      const exact = own ? probe(term, emphasis) : { word: term, frequency: 0, weight: 0 };
      const family = own && exact.frequency < WELL_KNOWN && familyOf(term);
      const wider = family ? probe(family, emphasis * RELATIVE) : exact;
      const probes = (wider.frequency > exact.frequency ? [exact, wider] : [exact]).filter((one) => one.frequency > 0);
      const loose = exact.frequency >= IN_USE ? BESIDE_A_WORD_IN_USE : 1;
      // Another word is no rarer than the two together, so it never counts for more than the query's own.
      const others = phrases
        .filter(({ of }) => of.includes(term))
        .map((one) => ({
          ...one,
          weight: emphasis * one.share * (one.share < CLOSE ? loose : 1) * rarity(exact.frequency + one.frequency),
        }));
      const frequency = exact.frequency || wider.frequency;
      const weight = frequency > 0 ? emphasis * rarity(frequency) : Math.max(0, ...others.map((one) => one.weight));
      const added = own ? undefined : also ? "also" : "identifier";
      return { term, emphasis, rarity: Math.min(1, rarity(exact.frequency) / telling), weight, added, probes, others };
    };
    const atEitherEnd = [...query].filter((_, place) => Math.min(place, query.size - 1 - place) < TERMS_LOOKED_UP / 2);
    const own = atEitherEnd.map(([term, emphasis]) => lookUp({ term, emphasis }, true));
    const added = additions.map((addition) => lookUp(addition, false));
    const best = new Set(topOf(own, TERMS_USED, ({ weight }) => weight));
    const used = [...own.filter((term) => best.has(term)), ...added].filter(({ weight }) => weight > 0);
    this.terms = used.map(({ term, weight, added }) => ({ term, weight, ...(added && { added }) }));
    this.#probes = used.flatMap(({ probes }) => probes).sort((a, b) => a.frequency - b.frequency);
    this.#substitutes = used.flatMap(({ others }, place) => others.map((one) => ({ ...one, place })));
    // An address with the same numbers in another order is another address.
    const parts = new Set(added.flatMap(({ term, added }) => (added === "identifier" ? term.split(" ") : [])));
    const needs = [...own, ...added]
      .filter(({ emphasis, added }) => emphasis > FAINT && added !== "also")
      .map((need) => (parts.has(need.term) ? { ...need, emphasis: FAINT * need.emphasis } : need));
    this.#scale = new StrengthScale(wording.text, needs, wording.also?.length ?? 0);
  }

  /** Every term that counts, other words among them, for finding the passage that matches. */
  get words(): QueryTerm[] {
    const others = this.#substitutes.flatMap(({ terms, weight }) =>
      terms.map((term) => ({ term, weight: weight / terms.length })),
    );
    return [...others, ...this.terms];
  }

  /** How well a document that `matches` has scored answers the wording. With `literally`, loose substitutes do not count. */
  strength({ id }: { id: number }, literally = false): Strength {
    const held = (this.#held.get(id) ?? []).map((share) => (literally && share < CLOSE ? 0 : share));
    const shares = new Map(this.terms.map(({ term }, place) => [term, held[place] ?? 0]));
    const also = this.terms.filter(({ added }, place) => added === "also" && held[place] === 1).length;
    return this.#scale.of((term) => shares.get(term) ?? 0, also);
  }

  /**
   * The ids of the likeliest documents that `admits` lets through, best first and the newest of equals. Where it turns
   * most away, the search may stop at `enough`.
   */
  candidates(limit: number, admits?: (id: number) => boolean, enough = limit): number[] {
    const weights = new Map<number, number>();
    const add = (postings: Iterable<number>, weight: number): void => {
      for (const posting of postings) weights.set(posting, (weights.get(posting) ?? 0) + weight);
    };
    const score = (posting: number): number => (weights.get(posting) ?? 0) * this.#saturated(1, lengthOf(posting));
    const admitted = admits && ((posting: number): boolean => admits(idOf(posting)));
    const best = (): number[] => topOf([...weights.keys()].reverse(), limit, score, admitted, enough).map(idOf);
    const tooFew = (): boolean => (admits ? best().length < Math.min(enough, limit) : weights.size < limit);

    let read = 0;
    const rare = this.#probes.filter(({ frequency }) => {
      read += frequency;
      return read <= POSTINGS_BUDGET;
    });
    for (const { word, weight } of rare) add(this.#postings.of(word), weight);
    const least = NARROWING_SHARE * this.#probes.reduce((sum, { weight }) => sum + weight, 0);
    const common = this.#probes.slice(rare.length);
    const narrowing = common.slice(0, NARROWING_TERMS);
    for (const { word, weight } of rare.length > 0 ? narrowing : []) {
      if (weight >= least) add(this.#postings.of(word, wordsIn(rare)), weight);
    }
    if (common.length > 0 && tooFew()) {
      for (const [posting, weight] of this.#latestWith(narrowing, LATEST_READ * limit))
        if (!weights.has(posting)) weights.set(posting, weight);
      // A narrow filter may admit none of the latest.
      const seen = new Set(weights.keys());
      for (const { word, weight } of common) {
        if (!tooFew()) break;
        add(
          this.#postings.of(word).filter((posting) => !seen.has(posting)),
          weight,
        );
      }
    }
    for (const substitutes of groupBy(this.#substitutes, ({ place }) => place).values()) {
      // A document with several other words for one term has the worth of the best.
      const most = new Map<number, number>();
      for (const { postings, weight } of substitutes) {
        for (const posting of postings) most.set(posting, Math.max(weight, most.get(posting) ?? 0));
      }
      for (const [posting, weight] of most) weights.set(posting, (weights.get(posting) ?? 0) + weight);
    }
    return best();
  }

  /** The latest documents with the first of these, then with the first two, and so on, each with the weight that it has. */
  #latestWith(probes: Probe[], limit: number): Map<number, number> {
    const found = new Map<number, number>();
    let weight = 0;
    for (const [place, probe] of probes.entries()) {
      weight += probe.weight;
      const latest = this.#postings.latest(wordsIn(probes.slice(0, place + 1)), limit);
      for (const posting of latest.reverse()) found.set(posting, weight);
    }
    return found;
  }

  matches(ids: number[]): Match[] {
    const places = new Map(this.terms.map(({ term }, place) => [term, place]));
    const families = this.terms.flatMap(({ term, added }, place) => {
      const start = !added && familyOf(term)?.slice(0, -1);
      return start ? [{ term, place, start }] : [];
    });
    const starting = groupBy(this.#substitutes, ({ terms }) => terms[0]);
    const match = ({ id, terms }: TextDocument): Match => {
      const counts = this.terms.map(() => 0);
      const relatives = new Set<number>();
      const seenAt = this.terms.map(() => Number.NEGATIVE_INFINITY);
      const pairs = new Set<number>();
      const substitutes = new Set<Substitute>();
      terms.forEach((word, position) => {
        for (const one of starting.get(word) ?? []) if (standsAt(terms, position, one.terms)) substitutes.add(one);
        const place = places.get(word);
        if (place === undefined) {
          for (const { term, place, start } of families) {
            if (word.startsWith(start) && related(word, term) && familyOf(word)) relatives.add(place);
          }
          return;
        }
        counts[place] = (counts[place] ?? 0) + 1;
        seenAt[place] = position;
        for (const first of [place - 1, place]) {
          if (Math.abs((seenAt[first] ?? Number.NaN) - (seenAt[first + 1] ?? Number.NaN)) <= 2) pairs.add(first);
        }
      });
      const scores = this.terms.map(({ weight }, place) => {
        const count = counts[place] ?? 0;
        if (count > 0) return weight * this.#saturated(count, terms.length);
        return relatives.has(place) ? RELATIVE * weight * this.#saturated(1, terms.length) : 0;
      });
      const held = counts.map((count, place): number => (count > 0 ? 1 : relatives.has(place) ? RELATIVE : 0));
      for (const { place, weight, share } of substitutes) {
        scores[place] = Math.max(scores[place] ?? 0, weight * this.#saturated(1, terms.length));
        held[place] = Math.max(held[place] ?? 0, share);
      }
      this.#held.set(id, held);
      let together = 0;
      for (const first of pairs)
        together += Math.min(...this.terms.slice(first, first + 2).map(({ weight }) => weight));
      return { id, length: terms.length, scores, together };
    };
    return this.#index.documents(ids).map(match);
  }

  #saturated(count: number, length: number): number {
    return (count * (K1 + 1)) / (count + K1 * (1 - B + (B * length) / this.#averageLength));
  }
}
