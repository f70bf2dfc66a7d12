import type { RequestContext } from "../../../core/tool/call.ts";
import { sha256 } from "../../../lib/ids.ts";
import type { Pause } from "../learning/descent.ts";
import type { PatternParts } from "../parts.ts";
import type { Sequence } from "../schemas.ts";
import { ASKS_WHAT_IS_NEXT, readSessions } from "../training/history.ts";
import { periodicYield } from "../training/periodic-yield.ts";
import { type Counted, withEachLoopOnce } from "./loops.ts";

const LONGEST = 30;
const MAX_CHAINS = 500;

/** Which run a chain occurs in, and where it starts there. */
type Place = readonly [run: number, start: number];

interface Chain extends Omit<Sequence, "source"> {
  places(): Place[];
}

/** A chain, as its length and the positions at which it starts. */
interface Found {
  length: number;
  starts: number[];
  sessions: number;
  /** The chain that this one extends by a tool. */
  shorter?: Found;
}

const END = -1;

/**
 * Holds all runs end to end with each tool as a number, because a history gives tens of thousands of chains to check.
 */
class EncodedRuns {
  readonly names: string[];
  readonly tools: number[] = [];
  readonly #runs: number[] = [];
  readonly #firsts: number[] = [];

  constructor(runs: string[][]) {
    const numbers = new Map<string, number>();
    for (const [run, names] of runs.entries()) {
      this.#firsts.push(this.tools.length);
      for (const name of names) this.tools.push(numbers.get(name) ?? numbers.set(name, numbers.size).size - 1);
      this.tools.push(END);
      while (this.#runs.length < this.tools.length) this.#runs.push(run);
    }
    this.names = [...numbers.keys()];
  }

  at(position: number): number {
    return this.tools[position] ?? END;
  }

  placeOf(position: number): Place {
    const run = this.#runs[position] ?? 0;
    return [run, position - (this.#firsts[run] ?? 0)];
  }

  /** Counts the sessions that these positions fall in. The positions must be in order. */
  sessionsOf(starts: number[]): number {
    let sessions = 0;
    let last: number | undefined;
    for (const start of starts) {
      if (this.#runs[start] !== last) sessions++;
      last = this.#runs[start];
    }
    return sessions;
  }

  toolsOf({ length, starts: [first = 0] }: Found): number[] {
    return this.tools.slice(first, first + length);
  }

  /** A chain that took the same step twice would be a loop, which one round describes. */
  takesStep({ length, starts }: Found, from: number, to: number): boolean {
    const first = starts[0] ?? 0;
    for (let position = first; position < first + length - 1; position++)
      if (this.tools[position] === from && this.tools[position + 1] === to) return true;
    return false;
  }
}

/** Returns the recurring chains that extend this one by one tool. */
function longerThan(encoded: EncodedRuns, chain: Found): Found[] {
  const length = chain.length + 1;
  const byNext = new Map<number, number[]>();
  for (const start of chain.starts) {
    const next = encoded.at(start + chain.length);
    if (next !== END && !byNext.get(next)?.push(start)) byNext.set(next, [start]);
  }
  const last = encoded.at((chain.starts[0] ?? 0) + chain.length - 1);
  const longer: Found[] = [];
  byNext.forEach((starts, next) => {
    const sessions = encoded.sessionsOf(starts);
    if ((starts.length >= 3 || sessions >= 2) && !encoded.takesStep(chain, last, next))
      longer.push({ length, starts, sessions, shorter: chain });
  });
  return longer;
}

function alwaysFollowsOneTool(encoded: EncodedRuns, chain: Found): boolean {
  const first = chain.starts[0] ?? 0;
  const lead = encoded.at(first - 1);
  const always = lead !== END && chain.starts.every((start) => encoded.at(start - 1) === lead);
  return always && !encoded.takesStep(chain, lead, encoded.at(first));
}

// A chain is worth the calls that a workflow would save, and more when it recurs in many sessions than in one.
function worthOf(encoded: EncodedRuns, chain: Found): number {
  return (new Set(encoded.toolsOf(chain)).size - 1) * Math.sqrt(chain.starts.length * chain.sessions);
}

/** The chains of tools that recur in these runs, leaving out those that only ever occur inside one longer chain. */
export async function findChains(runs: string[][], pause: Pause): Promise<Chain[]> {
  const encoded = new EncodedRuns(runs);
  const found: { chain: Found; worth: number }[] = [];
  const waiting: Found[] = [{ length: 0, starts: encoded.tools.map((_tool, position) => position), sessions: 0 }];
  for (let chain = waiting.pop(); chain; chain = waiting.pop()) {
    const resting = pause();
    if (resting) await resting;
    const count = chain.starts.length;
    const longer = chain.length < LONGEST ? longerThan(encoded, chain) : [];
    const isPart = longer[0]?.starts.length === count || alwaysFollowsOneTool(encoded, chain);
    const worth = isPart ? 0 : worthOf(encoded, chain);
    if (worth > 0) found.push({ chain, worth });
    waiting.push(...longer.reverse());
  }
  const named = (chain: Found): Counted & { chain: Found } => ({
    tools: encoded.toolsOf(chain).map((tool) => encoded.names[tool] ?? ""),
    count: chain.starts.length,
    sessions: chain.sessions,
    chain,
  });
  const best = found
    .sort((a, b) => b.worth - a.worth || a.chain.length - b.chain.length)
    .slice(0, MAX_CHAINS)
    .map(({ chain }) => named(chain));
  return withEachLoopOnce(best, ({ chain }) => named(chain.shorter ?? chain)).map(({ chain, ...counted }) => ({
    id: `seq_${sha256(counted.tools.join("\n")).slice(0, 12)}`,
    ...counted,
    places: () => chain.starts.map((start) => encoded.placeOf(start)),
  }));
}

const RUNS_KEPT = 10;

/** These tools only help to find a step, and are not steps themselves. */
const NOT_A_STEP = /^(tool_search|result_read|session_\w+|workflow_(status|save|control))$/;

export interface LearnedSequence extends Sequence {
  /** Its latest runs, each in another session: the ids of the stored calls, one for each tool. */
  runs(): { session: string; calls: string[] }[];
}

/** Returns the last occurrence in each of the first runs. */
function latestPlaces(places: ReturnType<Chain["places"]>): [run: number, start: number][] {
  const latest = new Map<number, number>();
  for (const [run, start] of places) if (latest.set(run, start).size > RUNS_KEPT) break;
  return [...latest].slice(0, RUNS_KEPT);
}

/** The chains of successful calls that recur in the caller's history, among the tools that the caller can use here. */
export async function learnedSequences(
  parts: PatternParts,
  { caller, signal }: RequestContext,
): Promise<LearnedSequence[]> {
  const pause = periodicYield(parts.host, signal);
  const usable = parts.toolRegistry.usable(caller).map(({ name }) => name);
  const steps = new Set(usable.filter((name) => !NOT_A_STEP.test(name) && !ASKS_WHAT_IS_NEXT.test(name)));
  const { training } = parts.sessions;
  const past = await readSessions(parts, caller.user, async (session, skip) => {
    await pause();
    const tools = training.succeeded(session, skip, "tool");
    const ids = (): string[] => training.succeeded(session, skip, "id").filter((_id, at) => steps.has(tools[at] ?? ""));
    return { id: session.id, calls: tools.filter((tool) => steps.has(tool)), ids };
  });
  const chains = await findChains(
    past.map(({ calls }) => calls),
    pause,
  );
  return chains.map(({ places, ...chain }) => ({
    ...chain,
    source: "history",
    runs: () =>
      latestPlaces(places()).flatMap(([run, start]) => {
        const session = past[run];
        return session ? [{ session: session.id, calls: session.ids().slice(start, start + chain.tools.length) }] : [];
      }),
  }));
}
