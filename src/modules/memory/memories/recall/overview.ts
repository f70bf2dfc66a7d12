// What a weak recall tells of the rest of the scope, so that the model can ask again in the scope's own words.

import { estimateTokens } from "../../../../db/text-index/passage.ts";
import { clip } from "../../../../lib/json/json.ts";
import { isEnglish, specificity } from "../../../../lib/text/lexicon.ts";
import { fold, termsOfWord } from "../../../../lib/text/terms.ts";
import { listOf, type MemoryRow } from "../rows.ts";

export interface Overview {
  other_notes?: { id: string; content: string }[];
  topics?: string[];
}

/** The overview is of this many of the latest memories. */
export const OVERVIEW_OF = 200;
const TOPIC_TOKENS = 400;
const TOPIC_CHARS = 40;
const CHARS_READ = 200;
const WORDS_READ = 20;
/** What `weak` and the field's own name and brackets take. */
const FRAME_TOKENS = 12;
const WORD = /\p{L}[\p{L}\p{M}\p{N}]{2,}/gu;

/** A memory's labels, and then its words, names and rare ones first. */
function topicsOf({ tags, entities, key, content }: MemoryRow): string[] {
  const words = (content.slice(0, CHARS_READ).match(WORD) ?? []).slice(0, WORDS_READ).flatMap((word, place) => {
    const term = termsOfWord(word).at(-1);
    const named = place > 0 && word !== word.toLowerCase();
    return term ? { word, worth: specificity(term) + Number(named) / 2 + Number(!isEnglish(term)) / 2 } : [];
  });
  const best = words.sort((a, b) => b.worth - a.worth).map(({ word }) => word);
  return [...listOf(tags), ...listOf(entities), ...(key ? [key] : []), ...best];
}

/** The memories themselves if all fit `tokens`, and otherwise their topics: one of each before a second of any. */
export function overviewOf(rows: MemoryRow[], tokens: number): Overview {
  const latest = rows.toSorted((a, b) => b.at - a.at || b.seq - a.seq);
  const notes = latest.map(({ id, content }) => ({ id, content }));
  if (notes.length === 0) return {};
  const whole = notes.length < OVERVIEW_OF && notes.every(({ content }) => content.length < 4 * tokens);
  if (whole && estimateTokens(JSON.stringify(notes)) <= tokens - FRAME_TOKENS) return { other_notes: notes };

  let room = Math.min(tokens - FRAME_TOKENS, TOPIC_TOKENS);
  const topics = new Map<string, string>();
  const lists = new Map<MemoryRow, string[]>();
  for (const row of [...latest, ...latest, ...latest]) {
    const list = lists.get(row) ?? topicsOf(row);
    lists.set(row, list);
    const next = list.find((one) => !topics.has(fold(clip(one, TOPIC_CHARS))));
    if (next === undefined) continue;
    const topic = clip(next, TOPIC_CHARS);
    room -= estimateTokens(`${JSON.stringify(topic)},`);
    if (room < 0) break;
    topics.set(fold(topic), topic);
  }
  return topics.size > 0 ? { topics: [...topics.values()] } : {};
}
