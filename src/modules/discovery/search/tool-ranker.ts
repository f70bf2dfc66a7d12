import type { Tool } from "../../../core/tool/tool.ts";
import { isObject } from "../../../lib/json/json.ts";
import { subschemasOf } from "../../../lib/json/json-schema.ts";
import { addWeight, InMemoryIndex, SparseVectors, type Weights } from "../../../lib/text/in-memory-index.ts";
import { relativesOf, specificity } from "../../../lib/text/lexicon.ts";
import { fold, terms } from "../../../lib/text/terms.ts";
import type { SearchFeedback } from "./feedback.ts";
import { weighQuery, widen } from "./query.ts";

const FIELD_CHARS = 4000;

type ToolFields = [name: string[], group: string[], description: string[], args: string[]];

type Analyse = (text: string) => string[];

/** Analyses each text once, since the tools of a large server mostly describe their arguments in the same words. */
function analyser(): Analyse {
  const known = new Map<string, string[]>();
  return (text) => {
    const found = known.get(text) ?? terms(text.slice(0, FIELD_CHARS));
    known.set(text, found);
    return found;
  };
}

function argumentTerms(schema: unknown, analyse: Analyse): string[] {
  const found: string[] = [];
  let room = FIELD_CHARS;
  const add = (text: unknown): void => {
    if (typeof text !== "string" || room <= 0) return;
    for (const term of analyse(text.slice(0, room))) found.push(term);
    room -= text.length + 1;
  };
  const collect = (one: unknown): void => {
    if (!isObject(one) || room <= 0) return;
    if (isObject(one.properties)) Object.keys(one.properties).forEach(add);
    add(one.description);
    if (Array.isArray(one.enum)) one.enum.forEach(add);
    subschemasOf(one).forEach(collect);
  };
  collect(schema);
  return found;
}

/** The name that the tool's author gave it, without its server's. */
function ownName(tool: Tool): string {
  return tool.upstream?.name ?? tool.name;
}

function fieldsOf(tool: Tool, analyse: Analyse): ToolFields {
  const title = tool.upstream?.definition.title ?? tool.annotations.title;
  const description = typeof title === "string" ? `${title} ${tool.description}` : tool.description;
  return [analyse(ownName(tool)), analyse(tool.group), analyse(description), argumentTerms(tool.inputSchema, analyse)];
}

/** Scores tools by one user's past searches that led to them. */
class SearchFeedbackIndex {
  /** Each tool's past queries as one text, which carries their words over to new queries. */
  readonly #texts: InMemoryIndex;
  /** Each past query by itself, which recognises a query that is asked again. */
  readonly #queries: SparseVectors;
  readonly #toolOfQuery: number[];

  constructor(
    tools: Tool[],
    feedback: readonly SearchFeedback[],
    private readonly words: InMemoryIndex,
  ) {
    const places = new Map(tools.map(({ name }, place) => [name, place]));
    const known = feedback.flatMap(({ tool, query }) => {
      const place = places.get(tool);
      return place === undefined ? [] : { place, terms: terms(query) };
    });
    const texts = tools.map((): [string[]] => [[]]);
    for (const entry of known) texts[entry.place]?.[0].push(...entry.terms);
    this.#texts = new InMemoryIndex(texts, [1]);
    this.#queries = new SparseVectors(known.length);
    known.forEach((entry, index) => {
      for (const [term, value] of this.#unitVector(entry.terms)) this.#queries.column(term).add(index, value);
    });
    this.#toolOfQuery = known.map(({ place }) => place);
  }

  /** Returns what to add to each tool's score. A repeated query is worth `best`, the top score without feedback. */
  bonuses(query: Weights, best: number): Float64Array {
    // Among few past queries every word looks rare, so none counts as rarer than it is among the tools.
    const tempered = [...query].map(([term, weight]): [string, number] => [
      term,
      weight * Math.min(1, this.words.rarity(term) / this.#texts.rarity(term)),
    ]);
    const byWords = this.#texts.scores(new Map(tempered));
    const closest = new Float64Array(byWords.length);
    this.#queries.products(this.#unitVector(query.keys())).forEach((likeness, index) => {
      const place = this.#toolOfQuery[index] ?? 0;
      closest[place] = Math.max(closest[place] ?? 0, likeness);
    });
    return byWords.map((score, place) => score + best * (closest[place] ?? 0) ** 2);
  }

  #unitVector(found: Iterable<string>): Weights {
    const distinct = [...new Set(found)];
    const total = distinct.reduce((sum, term) => sum + this.words.rarity(term), 0);
    return new Map(distinct.map((term) => [term, Math.sqrt(this.words.rarity(term) / total)]));
  }
}

/** These are the weights of a term itself, and then of its relatives, closest first. */
const SHARES = [0.7, 0.6, 0.48, 0.38, 0.31, 0.25, 0.2];

/** Compares texts by their words and those words' relatives, so that "rain" comes near to "precipitation". */
class RelatedWordIndex {
  /** How often each tool has each term. Its relatives are not stored: the query is spread to meet them instead. */
  readonly #counts: SparseVectors;
  /** For each word, the tools' terms that bring it in, and with what weight. */
  readonly #sources = new Map<string, [term: string, weight: number][]>();
  readonly #lengths: Float64Array;

  constructor(
    documents: ToolFields[],
    private readonly words: InMemoryIndex,
  ) {
    this.#counts = new SparseVectors(documents.length);
    documents.forEach(([name, group, description], document) => {
      for (const term of name) this.#counts.column(term).add(document, 3);
      for (const term of group.concat(description)) this.#counts.column(term).add(document, 1);
    });
    for (const term of this.#counts.columns.keys()) {
      for (const [word, weight] of this.#spread(term, specificity(term))) {
        const sources = this.#sources.get(word) ?? [];
        if (sources.push([term, weight]) === 1) this.#sources.set(word, sources);
      }
    }
    this.#lengths = this.#counts.lengthsAfter(this.#sources.values(), Math.sqrt);
  }

  scores(query: Weights): Float64Array {
    const weights: Weights = new Map();
    for (const [word, asked] of [...query].flatMap(([term, weight]) => this.#spread(term, weight))) {
      for (const [term, weight] of this.#sources.get(word) ?? []) addWeight(weights, term, asked * weight);
    }
    const products = this.#counts.products(weights, Math.sqrt);
    return products.map((product, document) => product && product / (this.#lengths[document] ?? 1));
  }

  #spread(term: string, weight: number): [word: string, weight: number][] {
    const worth = weight * this.words.rarity(term);
    return [term, ...relativesOf(term)].map((word, place) => [word, worth * (SHARES[place] ?? 0)]);
  }
}

/** These weigh a tool's name, group, description and arguments. */
const FIELD_WEIGHTS = [3, 1, 1, 0.3];
const GROUP_WEIGHT = 0.5;
const RELATED_WEIGHT = 2;
const WHOLE_NAME_BONUS = 0.1;
/** The user chose their servers, so those win a close match. */
const BUILT_IN_SHARE = 0.8;
/** A tool that scores less than this share of the best is noise. */
const FLOOR = 0.05;

interface Entry {
  tool: Tool;
  place: number;
  group: number;
  fields: ToolFields;
  /** Its name with and without its server's, whatever their case and punctuation. */
  names: string[];
}

const bare = (name: string): string => fold(name).replace(/[^\p{L}\p{N}]/gu, "") || name;

/** Ranks one list of tools against queries. */
export class ToolRanker {
  readonly #entries: Entry[];
  readonly #words: InMemoryIndex;
  /** Each group as one text: a tool is likelier when its whole server is about the query. */
  readonly #groups: InMemoryIndex;
  readonly #related: RelatedWordIndex;
  readonly #feedbackIndex = new WeakMap<readonly SearchFeedback[], SearchFeedbackIndex>();

  constructor(readonly tools: Tool[]) {
    const groups = [...new Set(tools.map(({ group }) => group))];
    const analyse = analyser();
    this.#entries = tools.map((tool, place) => ({
      tool,
      place,
      group: groups.indexOf(tool.group),
      fields: fieldsOf(tool, analyse),
      names: [bare(tool.name), bare(ownName(tool))],
    }));
    const documents = this.#entries.map(({ fields }) => fields);
    const groupTexts = groups.map((): string[][] => [[], [], []]);
    for (const { group, fields } of this.#entries) {
      for (const [field, text] of groupTexts[group]?.entries() ?? []) text.push(...(fields[field] ?? []));
    }
    this.#words = new InMemoryIndex(documents, FIELD_WEIGHTS);
    this.#groups = new InMemoryIndex(groupTexts, FIELD_WEIGHTS);
    this.#related = new RelatedWordIndex(documents, this.#words);
  }

  /** The candidates that match, best first. Those that the query names come before all others. */
  rank(text: string, candidates: Set<Tool>, feedback: readonly SearchFeedback[], also: string[] = []): Tool[] {
    const query = weighQuery(text);
    const scored = this.#score(
      query,
      widen({ text, also }, query, this.#words),
      this.#entries.filter(({ tool }) => candidates.has(tool)),
    );
    const best = scored.reduce((top, one) => (one.score > (top?.score ?? 0) ? one : top), scored[0]);
    if (!best) return [];
    const bonuses = this.#indexOf(feedback).bonuses(query, best.score);
    const saysItAll = [...query.keys()].every((term) => best.entry.fields.some((field) => field.includes(term)));
    const typed = text.trim();
    const wanted = bare(typed);
    const mentioned = new Set(text.split(/[^\w-]+/).filter((word) => word.includes("_")));
    return scored
      .map(({ entry: { tool, place, names }, score }) => {
        const learnt = score + (bonuses[place] ?? 0);
        // Feedback may be an accident, so it lifts a poor match only to just below one that has every word.
        const doubtful = saysItAll && score < best.score / 2;
        const named = tool.name === typed ? 2 : Number(names.includes(wanted) || mentioned.has(tool.name));
        return { tool, named, score: doubtful ? Math.min(learnt, best.score * 0.99) : learnt };
      })
      .filter(({ named, score }) => named > 0 || score > best.score * FLOOR)
      .sort((a, b) => b.named - a.named || b.score - a.score)
      .map(({ tool }) => tool);
  }

  #score(query: Weights, wide: Weights, entries: Entry[]): { entry: Entry; score: number }[] {
    const words = this.#words.scores(wide);
    const groups = this.#groups.scores(wide);
    const related = this.#related.scores(query);
    return entries.map((entry) => {
      const { tool, place, group, fields } = entry;
      const [name] = fields;
      const shareOfName = name.filter((term) => query.has(term)).length / (name.length || 1);
      const factor = (1 + WHOLE_NAME_BONUS * shareOfName) * (tool.upstream ? 1 : BUILT_IN_SHARE);
      const own = (words[place] ?? 0) + RELATED_WEIGHT * (related[place] ?? 0);
      return { entry, score: own && (own + GROUP_WEIGHT * (groups[group] ?? 0)) * factor };
    });
  }

  #indexOf(feedback: readonly SearchFeedback[]): SearchFeedbackIndex {
    let feedbackIndex = this.#feedbackIndex.get(feedback);
    if (!feedbackIndex) {
      feedbackIndex = new SearchFeedbackIndex(this.tools, feedback, this.#words);
      this.#feedbackIndex.set(feedback, feedbackIndex);
    }
    return feedbackIndex;
  }
}
