import { withoutOffer } from "../../src/core/dashboard-pages.ts";
import type { Failure } from "../api/request.ts";
import { capital, words } from "./format.ts";

// The hub words its errors for programs and models too. These functions word them for a person at a form.

/** Hints of these types name what to change. The others speak to a model, or of commands. */
const HELPFUL = ["validation", "conflict", "too_large", "not_configured", "auth"];
const FOR_MODELS =
  /\b[a-z]+_[a-z_]+\b|\barguments?\b|\bcall\b|\bthe user\b| takes: |current state|\b(give|pass) "\w+"/i;

const TOOL_PREFIX = /^[a-z][\w-]*_[\w.-]+: /;
const NEXT_ARGUMENT = /(?<=\.) (?="\w[^"\s]*"[: ])/;
const ARGUMENT = /^"(\w[\w-]*)([^"\s]*)"(?::? )(.*)$/s;

export const BLANK = "Fill this in.";

const REWORDED: [RegExp, string][] = [
  [/^(is required|must not be empty).*/, BLANK],
  [/^Too big: expected string to have <=?(\d+) characters.*/, "Use at most $1 characters."],
  [/^Too small: expected string to have >=?(\d+) characters.*/, "Use at least $1 characters."],
  [/^Too big: expected array to have <=?(\d+) items.*/, "Give at most $1."],
  [/^Too big: expected \w+ to be <=(\S+?)\.?$/, "It must be $1 or less."],
  [/^Too small: expected \w+ to be >=(\S+?)\.?$/, "It must be $1 or more."],
  [/^Too small: expected \w+ to be >(\S+?)\.?$/, "It must be more than $1."],
  [/^expected int(eger)?\b.*/, "Give a whole number."],
  [/^expected number\b.*/, "Give a number."],
  [/^Invalid string: must match pattern.*/, "It has characters that are not allowed here."],
  [/^Invalid option: expected one of (.*)/, "Choose one of $1"],
];

function reworded(problem: string): string {
  const [pattern, sentence = ""] = REWORDED.find(([one]) => one.test(problem)) ?? [];
  if (pattern) return problem.replace(pattern, sentence).replaceAll('"|"', '", "');
  return capital(problem.replace(/^(?=(must|is|has|cannot) )/, "it "));
}

interface Part {
  field?: string;
  text: string;
}

function partsOf({ type, message, hint = "", field }: Failure): Part[] {
  const advice = HELPFUL.includes(type) ? withoutOffer(hint).split(/(?<=\.) (?=[A-Z`])/) : [];
  const help = advice.filter((sentence) => sentence !== "" && !FOR_MODELS.test(sentence));
  const aboutArguments = type === "validation" && (TOOL_PREFIX.test(message) || hint.includes(" takes: "));
  if (!aboutArguments) return [{ field, text: [message.replace(TOOL_PREFIX, ""), ...help].join(" ") }];
  return message
    .replace(/^[^":]+: /, "")
    .split(NEXT_ARGUMENT)
    .map((sentence) => {
      const [, name, inside, problem = ""] = ARGUMENT.exec(sentence) ?? [];
      if (name === undefined) return { field, text: [capital(sentence), ...help].join(" ") };
      return { field: name, text: `${inside ? `At ${inside.replace(/^\./, "")}: ` : ""}${reworded(problem)}` };
    });
}

interface Placed {
  byField: Map<string, string>;
  /** What belongs to no field of the form. */
  rest: string;
}

/** Shares a failure out among a form's fields, which are given with the text that each held. */
export function placeFailure(failure: Failure, fields: Record<string, string>): Placed {
  const byField = new Map<string, string>();
  const rest: string[] = [];
  const quoted = (text: string): string | undefined =>
    Object.keys(fields).find((name) => fields[name] && text.includes(`"${fields[name].trim()}"`));
  for (const { field, text } of partsOf(failure)) {
    const name = field ?? (failure.type === "conflict" ? quoted(text) : undefined);
    if (name !== undefined && Object.hasOwn(fields, name)) byField.set(name, byField.get(name) ?? text);
    else rest.push(field && !failure.field ? `${capital(words(field))}: ${text}` : text);
  }
  return { byField, rest: rest.join(" ") };
}

export const sentenceOf = (failure: Failure): string => placeFailure(failure, {}).rest;
