import { clip, oneLine } from "../../core/json.ts";
import { fold } from "../../text/terms.ts";

const LONGEST_DESCRIPTION = 2000;

export function wordsOf(text: string): string[] {
  return fold(text).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

export function tidied(text: string): string {
  return oneLine(text.replace(/\p{Cc}/gu, " "), LONGEST_DESCRIPTION);
}

/** One description from several fields. A field that only begins another, as a name cut short does, is left out. */
export function describe(fields: (string | undefined)[]): string {
  const parts = [...new Set(fields.map((field) => tidied(field ?? "")))];
  const kept = parts.filter((part) => part && !parts.some((other) => other !== part && other.startsWith(part)));
  return clip(kept.join(" - "), LONGEST_DESCRIPTION);
}
