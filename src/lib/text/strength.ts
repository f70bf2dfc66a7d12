import { terms } from "./terms.ts";

/** "weak": the text lacks most of what was asked. "strong": it clearly bears on the query. */
export const STRENGTHS = ["weak", "fair", "strong"] as const;

export type Strength = (typeof STRENGTHS)[number];

/** One of the things that a query asks for. */
export interface Need {
  term: string;
  emphasis: number;
  /** From 0, for a term that every text has, to 1. */
  rarity: number;
}

/** Words with which people ask for a thing, and which a note on that thing need not have. */
const GENERIC = new Set(
  terms(`use need want get go make work run set tool service library provider vendor system software app project thing way
    kind type name problem issue error bug fix rule policy convention requirement setup handle detail info information long
    often many much big current currently right still usually actually exactly really like help let know tell show give
    look check try add put take keep happen mean call come one new good best will may thanks ok okay`),
);
const GENERIC_SHARE = 0.25;
const FAIR_SHARE = 0.4;
const STRONG_SHARE = 0.5;
/** A strong match holds more than one telling word's worth of the query, unless the query has no more. */
const STRONG_WORTH = 1.1;
/** What each of the caller's other words adds to the share that a text holds, beyond those that it has by chance. */
const ALSO_SHARE = 0.2;
/** Some text among the best has about one of this many by chance. */
const GUESSES_FOR_ONE = 10;

const worthOf = ({ term, emphasis, rarity }: Need): number =>
  emphasis * rarity * (GENERIC.has(term) ? GENERIC_SHARE : 1);

/** Judges texts by how much of a query they hold. Unlike a score, that means the same for every query and index. */
export class StrengthScale {
  /** A long prompt asks many things, so each of its sentences is judged by itself. */
  readonly #sentences: Need[][];
  readonly #byChance: number;

  /** `guesses` is how many other words the caller gave. */
  constructor(query: string, needs: Need[], guesses: number) {
    this.#byChance = Math.min(1, guesses / GUESSES_FOR_ONE);
    const sentences = query.split(/(?<=[.!?;])\s+|[\n。！？]/).map((sentence) => ` ${terms(sentence).join(" ")} `);
    this.#sentences = sentences
      .map((sentence) => needs.filter(({ term }) => sentence.includes(` ${term} `)))
      .filter(({ length }) => length > 0);
  }

  /** `held` gives the share of a term that the text has, and `also` how many of the caller's other words. */
  of(held: (term: string) => number, also: number): Strength {
    let strength: Strength = this.#sentences.length > 0 || also === 0 ? "weak" : "fair";
    for (const needs of this.#sentences) {
      const asked = needs.reduce((sum, need) => sum + worthOf(need), 0);
      const worth = needs.reduce((sum, need) => sum + worthOf(need) * held(need.term), 0);
      if (worth / asked >= STRONG_SHARE && worth >= STRONG_WORTH) return "strong";
      // Another word for a term is better evidence of an answer than its share in the ranking says.
      const loosely = needs.reduce((sum, need) => sum + worthOf(need) * Math.sqrt(held(need.term)), 0);
      if (loosely / asked + ALSO_SHARE * (also - this.#byChance) >= FAIR_SHARE) strength = "fair";
    }
    return strength;
  }
}
