import { UNKNOWN_TOOL } from "../../../core/history.ts";
import { tryParseJson } from "../../../lib/json/json.ts";
import { hashText } from "../../../lib/text/terms.ts";
import type { Session, TrainingCall } from "../../memory/index.ts";
import type { Pause } from "../learning/descent.ts";
import { type Episode, type Step, stepOf } from "../learning/steps.ts";
import type { PatternParts } from "../parts.ts";
import { CHARS_READ, WINDOW } from "../schemas.ts";

// One long loop must not crowd out every other session.
const MAX_OF_A_SESSION = 1000;
const PAGE = 100;

/** Asking what comes next must not change the answer. */
export const ASKS_WHAT_IS_NEXT = /^(neural_(train|patterns)|context_get)$/;

/** A call that was not allowed, or that reached no tool, must not be suggested. */
function isWork({ tool, error, args }: TrainingCall): boolean {
  const missing = tool === UNKNOWN_TOOL || (error === "not_found" && args === null && tool.includes("__"));
  return !missing && !ASKS_WHAT_IS_NEXT.test(tool) && error !== "denied" && error !== "approval_required";
}

export function toStep(call: TrainingCall): Step {
  return stepOf({ ...call, ok: call.ok === 1, args: call.args && tryParseJson(call.args) });
}

export interface PastSession<Call> {
  id: string;
  calls: Call[];
}

/** What `read` makes of a user's latest sessions, the last used first, until that comes to `limit` calls. */
export async function readSessions<Read extends { calls: unknown[] }>(
  { sessions, host }: PatternParts,
  user: string,
  read: (session: Session, skip: number) => Promise<Read>,
  limit = host.capacity.historyCalls,
): Promise<Read[]> {
  const all: Read[] = [];
  let total = 0;
  for (const session of sessions.reader.list(user, undefined, limit)) {
    if (total >= limit) break;
    const one = await read(session, Math.max(0, session.calls - MAX_OF_A_SESSION));
    total += one.calls.length;
    if (one.calls.length > 0) all.push(one);
  }
  return all;
}

/** The latest calls of a user's latest sessions, with the start of each result. */
export function readHistory<Call>(
  parts: PatternParts,
  user: string,
  pause: Pause,
  convert: (call: TrainingCall) => Call,
  limit?: number,
): Promise<PastSession<Call>[]> {
  const read = async (session: Session, first: number): Promise<PastSession<Call>> => {
    const { training } = parts.sessions;
    const recorded: TrainingCall[] = [];
    for (let skip = first; skip < session.calls; skip += PAGE) {
      recorded.push(...training.read(session, skip, PAGE, CHARS_READ));
      await pause();
    }
    const calls: Call[] = [];
    for (const call of training.withChatCalls(session, recorded, MAX_OF_A_SESSION).filter(isWork)) {
      if (calls.push(convert(call)) % PAGE === 0) await pause();
    }
    await pause();
    return { id: session.id, calls };
  };
  return readSessions(parts, user, read, limit);
}

interface PastEpisode extends Episode {
  /** When each call was made. */
  times: number[];
}

export async function readEpisodes(parts: PatternParts, user: string, pause: Pause): Promise<PastEpisode[]> {
  const past = await readHistory(parts, user, pause, (call) => ({
    step: toStep(call),
    at: call.at,
  }));
  return past.map(({ id, calls }) => ({
    session: hashText(id),
    group: hashText(id),
    steps: calls.map(({ step }) => step),
    times: calls.map(({ at }) => at),
  }));
}

/** The calls that a prediction for this session starts from. */
export function sessionSteps({ sessions }: PatternParts, user: string, id: string): Step[] {
  const session = sessions.reader.find(user, id);
  if (!session) return [];
  const calls = sessions.training.read(session, session.calls - 2 * WINDOW, 2 * WINDOW, CHARS_READ);
  return sessions.training
    .withChatCalls(session, calls, 2 * WINDOW)
    .filter(isWork)
    .slice(-WINDOW)
    .map(toStep);
}
