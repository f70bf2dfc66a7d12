// Reads from a conversation, without a model, what was asked, how it ended and what is left to do.
import type { Conversation, ConversationCall, Turn } from "../conversations/rows.ts";
import type { Conversations } from "../conversations/store.ts";

const TURNS_READ = 30;
const CALLS_READ = 400;
const RUNS_JUDGED = 6;
const CHARS_READ = 4000;

const SENTENCE_END = /(?<=[^\d\s][.!?]|\d\d[.!?])\s+|(?<=[。！？])|\n+/;
const NEXT_STEP = new RegExp(
  [
    /\bnext(?: steps?| up| task)\b|(?:^|\W\s)\W*next\b(?!\.js)|\bfollow-ups?\b|\btomorrow\b/,
    /\bto-?dos?\W*:|^\W*to-?dos?\W*$|\b(?:left|still|remains?) to\b|\bstill (?:needs?|ha(?:ve|s) to)\b/,
    /\bwhat remains\b|\bremaining(?: (?:work|steps?|tasks?|items?|issues?)\b|\W*:)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);
const DECIDED = /\b(?:ruled? out|decided|settled on|went with|chose \S+ over|won't use|will not use)\b/i;
/** Only the person sets a rule. An assistant that says "always run this" may be repeating a page that it read. */
const RULE = /\b(?:from now on|i prefer|we prefer|remember that)\b|^(?:please |we )?(?:always|never(?! mind))\b/i;
/** These look for something, or do a thing once. Their failure says nothing of how the work stands. */
const NO_CHECK = /^(?:grep|rg|ls|cat|find|head|tail|which|test|diff|sed|\[|git|gh|cd|echo|rm|cp|mv|mkdir)(?:\s|$)/;
/** Such a command runs all of its kind, as "npm test" and "go build ./..." do. */
const WHOLE_CHECK = /\b(test|build|lint)(?: \.\/\.\.\.)?$/;
/** Such a prompt only answers or urges on, and names no task. */
const GO_ON =
  /^\W*(?:y|yes|no|ok(?:ay)?|sure|thanks?|thank you|great|good|perfect|go|continue|proceed|do it|please|commit|lgtm)\b/i;

const withoutCode = (text: string): string => text.replace(/```.*?(?:```|$)/gs, " ");

function sentencesOf(text: string): string[] {
  return withoutCode(text)
    .slice(-CHARS_READ)
    .split(SENTENCE_END)
    .flatMap((sentence) => sentence.trim() || []);
}

const namesTask = ({ text }: Turn): boolean => text.length >= (GO_ON.test(text) ? 50 : 12);

/** The last sentence that names a next step, with the list below it if it is a heading. */
function nextStepIn(turn: Turn): { turn: Turn; sentences: string[] } | undefined {
  const all = sentencesOf(turn.text);
  const start = all.findLastIndex((sentence) => NEXT_STEP.test(sentence));
  if (start === -1) return undefined;
  const isHeading = /^#|:\W*$|\*\*$/.test(all[start] as string);
  return { turn, sentences: all.slice(start, start + (isHeading ? 5 : 1)) };
}

/** The parts of a command without what only trims their output, so that two runs of one compare equal. */
function checksIn(command: string): string[] {
  const parts = command.includes("\n") ? [] : command.split(" && ");
  return parts
    .map((part) => part.replace(/ (?:2>|\| ?(?:head|tail|grep)\b).*/, "").trim())
    .filter((part) => !NO_CHECK.test(part));
}

function covers(passed: string, failed: string): boolean {
  const kind = WHOLE_CHECK.exec(passed)?.[1];
  return `${failed} `.startsWith(`${passed} `) || (kind !== undefined && failed.split(" ").includes(kind));
}

/**
 * The commands whose last run failed, latest first. A wider run that passed, such as that of all tests, clears one. So
 * does going on for long without it, since an agent that has mended a thing seldom repeats the very same command.
 */
function stillFailing(calls: ConversationCall[]): string[] {
  const runs = calls
    .map(({ command = "", ok }) => ({ checks: checksIn(command), ok }))
    .filter(({ checks, ok }) => checks.length > 0 && ok !== undefined);
  let failing: string[][] = [];
  for (const { checks, ok } of runs.slice(-RUNS_JUDGED)) {
    // Nothing says which part of a command failed, so any that has passed since may be the one.
    const isCleared = (failed: string): boolean => checks.some((passed) => covers(passed, failed));
    failing = ok ? failing.filter((parts) => !parts.some(isCleared)) : [checks, ...failing];
  }
  return [...new Set(failing.map((parts) => parts.join(" && ")))];
}

export interface ChatOutline {
  conversation: Conversation;
  /** The first prompt, where a later one is the last task. */
  opening: Turn | undefined;
  task: Turn | undefined;
  /** The assistant's last words, less the next step. Absent when the chat broke off before an answer. */
  ending: string | undefined;
  next: { turn: Turn; text: string } | undefined;
  /** Latest first. */
  files: string[];
  failing: string[];
  /** False for a passing question, which must not take the place of the work before it. */
  isWork: boolean;
  quoted: Turn[];
}

export function outlineOf(conversations: Conversations, conversation: Conversation): ChatOutline {
  const prompts = conversations.lastTurns(conversation, TURNS_READ, "user");
  const task = prompts.findLast(namesTask) ?? prompts.at(-1);
  const first = conversations.firstTurns(conversation, 3, "user").find(namesTask);
  const opening = first?.id === task?.id ? undefined : first;
  const since = conversations.lastTurns(conversation, TURNS_READ).filter(({ place }) => place >= (task?.place ?? 0));
  const answers = since.filter(({ role }) => role === "assistant");
  // "You're welcome" does not say how the work ended.
  const thanks = since.find((turn) => turn.role === "user" && turn.id !== task?.id && /\bthank/i.test(turn.text));
  const last = answers.findLast(({ place }) => place < (thanks?.place ?? Infinity));
  // What an assistant says between its calls is about the next call.
  const next = since
    .filter((turn) => turn.id !== task?.id && (turn.role === "user" || turn.place >= (last?.place ?? 0)))
    .map(nextStepIn)
    .findLast(Boolean);
  const calls = conversations.lastCalls(conversation, CALLS_READ);
  const edited = calls.flatMap(({ ok, paths = [] }) => (ok === false ? [] : paths));
  const ending =
    next?.sentences.reduce((rest, one) => rest.replace(one, ""), withoutCode(last?.text ?? "")) ??
    withoutCode(last?.text ?? "");
  const failing = stillFailing(calls);
  return {
    conversation,
    opening,
    task,
    ending: last && ending.trim(),
    next: next && { turn: next.turn, text: next.sentences.join(" ") },
    files: [...new Set(edited.reverse())],
    failing,
    isWork: edited.length + failing.length > 0 || calls.length >= 5 || prompts.filter(namesTask).length >= 3 || !!next,
    quoted: [opening, task, last].filter((turn) => turn !== undefined),
  };
}

/** The sentences of a conversation that state a decision, or a rule of the person's. The latest is first. */
export function decisionsIn(conversations: Conversations, conversation: Conversation): Turn[] {
  return conversations
    .lastTurns(conversation, TURNS_READ)
    .flatMap((turn) =>
      sentencesOf(turn.text)
        .filter((text) => !text.endsWith("?") && (DECIDED.test(text) || (turn.role === "user" && RULE.test(text))))
        .map((text) => ({ ...turn, text })),
    )
    .reverse();
}
