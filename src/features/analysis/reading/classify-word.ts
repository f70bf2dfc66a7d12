import type { EntityType } from "../findings.ts";
import {
  type Candidate,
  isGiven,
  isPlace,
  isShouted,
  ORGANIZATION_AFTER,
  ORGANIZATION_BEFORE,
  PARTY_BEFORE,
  PERSON_AFTER,
  PERSON_BEFORE,
  PLACE_BEFORE,
  startsAddress,
  TOWN_ENDING,
} from "./name-cues.ts";
import { HONORIFICS, KNOWN_ORGANIZATIONS, LEGAL_FORMS, ROLES } from "./name-words.ts";
import { tagsInContext } from "./tagger.ts";
import { hasTag, isAlsoAWord, isCommon, tagsOf } from "./vocabulary.ts";

/** A name of one word has no form to go by: only the lexicon and its neighbours. */
export function oneWord({ words: [word], lead, tail }: Candidate, thorough: boolean): EntityType | undefined {
  if (
    !word ||
    word.key.length < 2 ||
    hasTag(word.key, /^Expression$/) ||
    ROLES.has(word.key) ||
    HONORIFICS.has(word.key)
  )
    return undefined;
  const { key } = word;
  const opens = !/[\p{L}\d,]\s*$/u.test(lead);
  const speaker = /^:\s/.test(tail) && /[\dM](?:\]|\s-)\s$/.test(lead);
  const cued = PERSON_BEFORE.test(lead) || PERSON_AFTER.test(tail);
  if (KNOWN_ORGANIZATIONS.has(key) && (key.length > 3 ? !(opens && isCommon(key)) : isShouted(word)))
    return "organization";
  if (isShouted(word) && key.length <= 4)
    return /^(?:uk|usa|uae|nyc)$/.test(key)
      ? "place"
      : hasTag(key, /^Organization$/) && !isCommon(key) && !LEGAL_FORMS.has(key)
        ? "organization"
        : undefined;
  if (isPlace(key)) return PERSON_BEFORE.test(lead) && !/:\s$/.test(lead) ? "person" : "place";
  if (hasTag(key, /^Organization$/) && !hasTag(key, /Abbreviation/)) return "organization";
  if (hasTag(key, /^(?:Month|Demonym|WeekDay)$/) || /^(?:january|march|april|may|june|august)$/.test(key))
    return PERSON_AFTER.test(tail) ? "person" : undefined;
  const placed = startsAddress(tail) || (PLACE_BEFORE.test(lead) && !/^['’]s|^\s\d/.test(tail));
  if (
    placed &&
    (!isCommon(key) || (tagsOf(key).length === 0 && /^(?:[,.]|\s(?:on|and|in)\b)/.test(tail)) || startsAddress(tail))
  )
    return "place";
  if (isGiven(key) || hasTag(key, /^LastName$/)) {
    if (/\b(?:the|an?)\s$/i.test(lead)) return undefined;
    if (!(isAlsoAWord(key) || isCommon(key)) || cued || (!opens && /\p{Ll}\s$/u.test(lead))) return "person";
    return thorough &&
      /^\s\p{Ll}/u.test(tail) &&
      tagsInContext(word.text + tail, 0).has("Person") &&
      !/^\s(?:the|an?|you|me|to|it|of)\b/.test(tail)
      ? "person"
      : undefined;
  }
  if (isCommon(key))
    return !opens && tagsOf(key).length === 0 && /^(?:dear|hi|hello|hey)\s$/i.test(lead) ? "person" : undefined;
  if (ORGANIZATION_BEFORE.test(lead) || ORGANIZATION_AFTER.test(tail)) return "organization";
  if (cued || speaker || (PARTY_BEFORE.test(lead) && !isShouted(word))) return "person";
  if (TOWN_ENDING.test(key) && /\b(?:to|from|at|of)\s$/.test(lead)) return "place";
  if (!thorough || opens || !/^\p{Lu}[\p{Ll}\p{M}]+$/u.test(word.text)) return undefined;
  const tags = tagsInContext(lead + word.text + tail, lead.length);
  return tags.has("Person") ? "person" : tags.has("Place") ? "place" : undefined;
}
