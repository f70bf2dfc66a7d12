import { tryParseJson } from "../../core/json.ts";
import { hashText } from "../../text/hash-text.ts";
import type { TrainingCall } from "../sessions/training-calls.ts";
import type { Pause } from "./learning/descent.ts";
import { type Episode, type Step, stepOf } from "./learning/steps.ts";
import type { PatternParts } from "./parts.ts";
import { CHARS_READ, WINDOW } from "./shapes.ts";

// One long loop must not crowd out every other session.
const MOST_OF_A_SESSION = 1000;
const PAGE = 100;

/** Asking what comes next must not change the answer, and a call that was not allowed must not be suggested. */
function isWork({ tool, error }: TrainingCall): boolean {
  return !/^(neural_(train|patterns)|context_get)$/.test(tool) && error !== "denied" && error !== "approval_required";
}

export function toStep(call: TrainingCall): Step {
  return stepOf({ ...call, ok: call.ok === 1, args: call.args && tryParseJson(call.args) });
}

export interface PastSession<Call> {
  id: string;
  calls: Call[];
}

/** The latest calls of a user's latest sessions, the last used session first. */
export async function readHistory<Call>(
  { sessions, host }: PatternParts,
  user: string,
  pause: Pause,
  { resultChars = 0, limit = host.capacity.historyCalls }: { resultChars?: number; limit?: number },
  convert: (call: TrainingCall) => Call,
): Promise<PastSession<Call>[]> {
  const read: PastSession<Call>[] = [];
  let total = 0;
  for (const session of sessions.reader.list(user, undefined, limit)) {
    if (total >= limit) break;
    const calls: Call[] = [];
    for (let skip = Math.max(0, session.calls - MOST_OF_A_SESSION); skip < session.calls; skip += PAGE) {
      calls.push(...sessions.training.read(session, skip, PAGE, resultChars).filter(isWork).map(convert));
      await pause();
    }
    total += calls.length;
    if (calls.length > 0) read.push({ id: session.id, calls });
  }
  return read;
}

interface PastEpisode extends Episode {
  /** When each call was made. */
  times: number[];
}

export async function readEpisodes(parts: PatternParts, user: string, pause: Pause): Promise<PastEpisode[]> {
  const past = await readHistory(parts, user, pause, { resultChars: CHARS_READ }, (call) => ({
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
  return calls.filter(isWork).slice(-WINDOW).map(toStep);
}
