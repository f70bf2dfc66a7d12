import { groupBy } from "../../core/group-by.ts";
import { sha256 } from "../../core/ids.ts";
import type { Pause } from "./learning/descent.ts";
import type { Sequence } from "./shapes.ts";

const LONGEST = 30;
const MOST_CHAINS = 500;

/** Which run a chain occurs in, and where it starts there. */
type Place = readonly [run: number, start: number];

export interface Chain extends Omit<Sequence, "source"> {
  places: Place[];
}

/** The places are in order. */
function sessionsOf(places: Place[]): number {
  let sessions = 0;
  let last = -1;
  for (const place of places) {
    if (place[0] !== last) sessions++;
    last = place[0];
  }
  return sessions;
}

const recurs = (places: Place[]): boolean => places.length >= 3 || sessionsOf(places) >= 2;

/** A chain that took the same step twice would be a loop, which one round describes. */
const takesStep = (tools: string[], from: string | undefined, to: string | undefined): boolean =>
  tools.some((tool, index) => tool === from && tools[index + 1] === to);

// What a workflow would save: a call for each step after the first, each time, in many sessions rather than one.
const worthOf = ({ tools, count, sessions }: Omit<Chain, "id">): number =>
  (new Set(tools).size - 1) * Math.sqrt(count * sessions);

/** The chains of tools that recur in these runs, leaving out those that only ever occur inside one longer chain. */
export async function findChains(runs: string[][], pause: Pause): Promise<Chain[]> {
  const found: { chain: Omit<Chain, "id">; worth: number }[] = [];
  const at = (place: Place, offset: number): string | undefined => runs[place[0]]?.[place[1] + offset];

  function note(tools: string[], places: Place[]): void {
    if (tools.every((tool) => tool === tools[0])) return;
    const lead = places[0] && at(places[0], -1);
    if (lead !== undefined && places.every((place) => at(place, -1) === lead) && !takesStep(tools, lead, tools[0]))
      return;
    const chain = { tools, places, count: places.length, sessions: sessionsOf(places) };
    found.push({ chain, worth: worthOf(chain) });
  }

  async function grow(tools: string[], places: Place[]): Promise<void> {
    await pause();
    let absorbed = false;
    for (const [next, longer] of tools.length < LONGEST ? groupBy(places, (place) => at(place, tools.length)) : []) {
      if (next === undefined || !recurs(longer) || takesStep(tools, tools.at(-1), next)) continue;
      absorbed ||= longer.length === places.length;
      await grow([...tools, next], longer);
    }
    if (!absorbed) note(tools, places);
  }

  await grow(
    [],
    runs.flatMap((tools, run) => tools.map((_tool, start): Place => [run, start])),
  );
  return found
    .sort((a, b) => b.worth - a.worth || a.chain.tools.length - b.chain.tools.length)
    .slice(0, MOST_CHAINS)
    .map(({ chain }) => ({ id: `seq_${sha256(chain.tools.join("\n")).slice(0, 12)}`, ...chain }));
}
