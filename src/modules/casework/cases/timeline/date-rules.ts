import { DAY } from "../../../../lib/clock.ts";
import type { DatedEvent } from "../../analysis/findings.ts";

const BIRTH = /\b(?:born\b[^.\d]{0,30}|(?:d\.?o\.?b|date of birth|birth ?date|birthday)\b[^.\d]{0,20}[.:\s]*)$/i;
const LAW = "(?:Act|Code|Regulations?|Ordinance|Statutes?|Law|Rules|Directive|Convention|Constitution|Decree)";
const NAMES_LAW = new RegExp(String.raw`\b(?:${LAW}|${LAW.toUpperCase()})(?:\s+of\s+|\s+\(|\s(?=$))$`);
const DATES_LAW = new RegExp(
  String.raw`(?:\b${LAW}\b|§|U\.S\.C\.|\bStat\.)[^\n]{0,60}(?:amended|enacted|repealed|eff\.|[(,]\s?effective|in(?:to)? force|took effect)(?:\s(?:on|in|from|since|as of))?\s$`,
);

/** Tells a date of birth, or the date of a law, from one on which something happened in the matter. */
export function isBackground(text: string, { start }: DatedEvent): boolean {
  const before = text.slice(Math.max(0, start - 120), start);
  return BIRTH.test(before) || NAMES_LAW.test(before) || DATES_LAW.test(before);
}

const PAST =
  /\b(?:was|were|had|did|didn['’]t|since|came|went|got|took|paid|left|sent|gave|told|said|wrote|began|broke|met|[a-z]{2,}[a-df-z]ed)\b/i;
const FUTURE =
  /\b(?:will|shall|must|please|going to|(?:is|are) (?:due|scheduled|booked|set)|starts|ends|expires)\b|['’]ll\b/i;
const OTHER_YEAR = /\b(?:each|every|last|next|that|previous|following) year\b|\bannual|\byears ago\b/i;

/** Days from the message within which the nearest year is taken: against the tense, and with no tense to go by. */
const AGAINST_TENSE = 31;
const WITHOUT_TENSE = 120;
/** The tense overrules the nearest year only for a day that is at most this far off. */
const BY_TENSE = 300;

/** Returns the dates that "--05-31" may mean in a sentence written on `day`. One alone is taken as settled. */
function withYear(reading: string, day: string, sentence: string): string[] {
  const year = Number(day.slice(0, 4));
  const [near, far] = [year - 1, year, year + 1]
    .map((one) => one + reading.slice(1))
    .filter((date) => new Date(date).getUTCDate() === Number(date.slice(8)))
    .map((date) => ({ date, ahead: (Date.parse(date) - Date.parse(day)) / DAY }))
    .sort((a, b) => Math.abs(a.ahead) - Math.abs(b.ahead));
  if (!near || !far) return near ? [near.date] : [];
  const both = [near.date, far.date].sort();
  if (OTHER_YEAR.test(sentence)) return both;
  const tense = Number(FUTURE.test(sentence)) - Number(PAST.test(sentence));
  const distance = Math.abs(near.ahead);
  if (tense * near.ahead > 0 || distance <= (tense === 0 ? WITHOUT_TENSE : AGAINST_TENSE)) return [near.date];
  return tense !== 0 && Math.abs(far.ahead) <= BY_TENSE ? [far.date] : both;
}

/** Returns the dates that a mention may stand for, in a message that was written on `day`. */
export function readingsOf({ date, readings = [], event }: DatedEvent, day: string | undefined): string[] {
  if (date) return [date];
  return readings.flatMap((reading) => {
    if (!reading.startsWith("--")) return reading;
    return day ? withYear(reading, day, event) : [];
  });
}
