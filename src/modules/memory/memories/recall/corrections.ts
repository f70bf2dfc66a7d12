// People seldom say which note a new one replaces. They write "we moved to X", and the wording and the shared words tell.

import type { Caller } from "../../../../core/caller.ts";
import type { Database } from "../../../../core/host/database.ts";
import { idOf } from "../../../../db/text-index/postings.ts";
import { HOUR } from "../../../../lib/clock.ts";
import { clip } from "../../../../lib/json/json.ts";
import { specificity } from "../../../../lib/text/lexicon.ts";
import { terms } from "../../../../lib/text/terms.ts";
import { topOf } from "../../../../lib/text/top.ts";
import { type MemoryRow, mayChange, memoriesAt, selectMemories } from "../rows.ts";
import { shelfOf } from "../scopes.ts";
import { memoryIndex } from "../store.ts";
import { sum } from "./candidates.ts";

const CHANGE = new RegExp(
  `\\b(?:${[
    "now|no longer|any ?more|instead|henceforth|going forward|as of|after all|actually|correction|turn(?:s|ed) out",
    "moved?|switch(?:ed)?|chang(?:ed|e of)|replac(?:ed|es)|migrated|renamed|swapped|supersedes|took over|taken over|takes over",
    "raised|lowered|increased|decreased|reduced|doubled|halved|extended|shortened|bumped|(?:up|down)graded|updated?|revised",
    "dropped|abandoned|retired|reverted|cancell?ed|postponed|rescheduled|brought forward|pushed back|stopped|went (?:up|down|back)",
    "(?:from|since|starting) (?:today|tomorrow|next|this|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*(?:ary|ch|il|ust|ber)|[ey])?",
    "(?:up|down) (?:from|to)|used to|previously|formerly|new",
  ].join("|")})\\b`,
  "i",
);
/** What follows these words is what was given up. */
const GIVEN_UP =
  /(?<=\b(?:instead of|in place of|replac(?:ed|es|ing)|dropped|abandoned|retired|left|no longer (?:use|on)|(?:mov|switch|migrat|chang)ed(?: \S+){0,3} (?:from|off)|over from) )\S+/gi;

/** A longer text is a document, which another corrects only in part. */
const NOTE_CHARS = 1000;
const TERMS_PROBED = 16;
/** A term that more notes than this share says nothing of whether two are on one matter. */
const FEW_HOLDERS = 12;
const COMPARED = 6;
/** The shares of the shorter note that the other must have, with words of change and without. */
const OVERLAP = { changed: 0.15, restated: 0.6 };
/** The share of a note's score that its correction must have, lest it be about another part of the note. */
const RELEVANCE = { changed: 0.2, restated: 0.8, named: 0, hinted: 0.8 };
const CORRECTIONS_SOUGHT = 3;
const MOST_REPLACED = 3;
const QUOTED_CHARS = 200;

type Sign = keyof typeof RELEVANCE;

/** Turns of a thread and summaries tell what happened, so a later one corrects nothing. */
function isNote({ thread, summary_of, replaced_by, content }: MemoryRow): boolean {
  return !thread && !summary_of && !replaced_by && content.length <= NOTE_CHARS;
}

/** The notes of the same scope that share most of this one's rare terms, each with those terms. */
function notesLike(db: Database, note: MemoryRow): { other: MemoryRow; rare: string[] }[] {
  if (!isNote(note)) return [];
  const { postings } = memoryIndex(db).read([shelfOf(note.scope, false)]);
  const shared = new Map<number, string[]>();
  for (const term of topOf([...new Set(terms(note.content))], TERMS_PROBED, specificity)) {
    const holders = postings.latest([term], FEW_HOLDERS + 1).map(idOf);
    if (holders.length <= FEW_HOLDERS) for (const seq of holders) shared.set(seq, [...(shared.get(seq) ?? []), term]);
  }
  shared.delete(note.seq);
  const likeliest = topOf([...shared.keys()], COMPARED, (seq) => sum(shared.get(seq)?.map(specificity) ?? []));
  return memoriesAt(db, likeliest)
    .filter(isNote)
    .map((other) => ({ other, rare: shared.get(other.seq) ?? [] }));
}

/** Why the later note seems to correct the earlier, if it does. `rare` are terms that few but these two have. */
function signOfCorrection(earlier: MemoryRow, later: MemoryRow, rare: string[]): Sign | undefined {
  if ((later.at - earlier.at || later.seq - earlier.seq) < 0) return undefined;
  // Two keys name two things.
  if (earlier.key && later.key) return undefined;
  const givenUp = ({ content }: MemoryRow): string[] => terms(content.match(GIVEN_UP)?.join(" ") ?? "");
  const named = (term: string): boolean => rare.includes(term) && specificity(term) >= 0.9 && !/^\d+$/.test(term);
  if (givenUp(later).some((term) => named(term) && !givenUp(earlier).includes(term))) return "named";

  const [old = [], fresh = []] = [earlier, later].map(({ content }) => [...new Set(terms(content))]);
  const shared = old.filter((term) => fresh.includes(term));
  const worth = (all: string[]): number => sum(all.map(specificity));
  const overlap = worth(shared) / Math.min(worth(old), worth(fresh));
  if ((shared.length >= 2 || rare.some(named)) && overlap >= OVERLAP.changed && CHANGE.test(later.content))
    return "changed";
  if (overlap >= OVERLAP.restated) return "restated";
  // One word in common is enough only to settle a near tie.
  return CHANGE.test(later.content) ? "hinted" : undefined;
}

/**
 * Puts the later notes that correct the best results above them, with their scores. One that names what it replaces
 * need have none of the query's words.
 */
export function withCorrectionsFirst<Result extends { seq: number; score: number }>(
  db: Database,
  results: Result[],
  accepts?: (seq: number) => boolean,
): Result[] {
  let ordered = results;
  const checked = new Set<number>();
  while (checked.size < CORRECTIONS_SOUGHT) {
    const result = ordered.find(({ seq }) => !checked.has(seq));
    const [note] = result ? memoriesAt(db, [result.seq]) : [];
    if (!result || !note) break;
    checked.add(note.seq);
    const corrections = notesLike(db, note).filter(({ other, rare }) => {
      const sign = signOfCorrection(note, other, rare);
      const score = results.find(({ seq }) => seq === other.seq)?.score ?? 0;
      // Notes that were written together are a list, however alike they are.
      if (sign === "restated" && other.at - note.at < HOUR) return false;
      return sign && score >= RELEVANCE[sign] * result.score && (accepts?.(other.seq) ?? true);
    });
    const place = ordered.indexOf(result);
    const above = ordered.slice(0, place);
    const lifted = corrections
      .sort((a, b) => b.other.at - a.other.at || b.other.seq - a.other.seq)
      .map(({ other }) => other.seq)
      .filter((seq) => !above.some((one) => one.seq === seq));
    const below = ordered.slice(place).filter(({ seq }) => !lifted.includes(seq));
    ordered = [...above, ...lifted.map((seq) => ({ ...result, seq })), ...below];
  }
  return ordered;
}

/** The earlier notes that these new ones seem to correct, and that the caller could replace. */
export function correctedBy(db: Database, caller: Caller, ids: string[]): { id: string; content: string }[] {
  const notes = selectMemories(db, "m.id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  const earlier = notes.flatMap((note) =>
    notesLike(db, note)
      .filter(({ other }) => !ids.includes(other.id) && mayChange(caller, other))
      .filter(({ other, rare }) => (signOfCorrection(other, note, rare) ?? "hinted") !== "hinted")
      .sort((a, b) => b.rare.length - a.rare.length)
      .slice(0, MOST_REPLACED),
  );
  return [
    ...new Map(
      earlier.map(({ other: { id, content } }) => [id, { id, content: clip(content, QUOTED_CHARS) }]),
    ).values(),
  ];
}
