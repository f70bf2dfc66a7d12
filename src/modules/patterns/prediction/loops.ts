import { groupBy } from "../../../lib/group-by.ts";

export interface Counted {
  tools: string[];
  count: number;
  sessions: number;
}

const isClosed = ({ tools }: Counted): boolean => tools.length > 2 && tools[0] === tools.at(-1);

const textOf = (tools: string[]): string => `\n${tools.join("\n")}\n`;

/** The same for every rotation of a round. */
function keyOf(round: string[]): string {
  return round.map((_tool, start) => textOf([...round.slice(start), ...round.slice(0, start)])).sort()[0] ?? "";
}

/**
 * A loop is found once for each tool that it can be entered at. This keeps one round of it, in the place of the best of
 * them, and leaves out its other rotations and the pieces that hardly occur outside it. `roundOf` gives the chain
 * without its last tool.
 */
export function withEachLoopOnce<Chain extends Counted>(chains: Chain[], roundOf: (closed: Chain) => Chain): Chain[] {
  const rotations = [...groupBy(chains.filter(isClosed), ({ tools }) => keyOf(tools.slice(0, -1))).values()];
  const loops = rotations
    .filter((closed) => closed.length > 1)
    .map((closed) => {
      // The rotation that runs most often is the one that the loop is entered at.
      const round = closed.map(roundOf).reduce((best, one) => (one.count > best.count ? one : best));
      return { closed, round, twice: textOf([...round.tools, ...round.tools]) };
    });
  const listed = chains.map((chain) => {
    const text = textOf(chain.tools);
    const loop =
      loops.find(({ closed }) => closed.includes(chain)) ??
      loops.find(({ round, twice }) => twice.includes(text) && chain.count <= round.count + round.sessions);
    return loop?.round ?? chain;
  });
  return [...new Set(listed)];
}
