import type { VNode } from "preact";
import type { Failure } from "../../api/request.ts";
import { Status, type Tone, toneOf } from "../../ui/status.tsx";

const NODE = { width: 216, height: 50 };
/** How far the graph is squeezed before it scrolls. */
const NARROWEST = 0.65;
const GAP = { x: 16, y: 30 };

export interface Step {
  tool: string;
  status: string;
  output?: string;
  /** The steps that must end first, by index. Default: the one before. */
  after?: number[];
  error?: Failure;
  /** Why it was skipped. */
  reason?: string;
}

interface Placed {
  step: Step;
  index: number;
  x: number;
  y: number;
}

/** Each step's nearest predecessors: one that it also waits for through another needs no line of its own. */
function parentsOf(steps: Step[]): number[][] {
  const direct = steps.map(({ after }, index) => after ?? (index > 0 ? [index - 1] : []));
  const known: Set<number>[] = [];
  const ancestors = (index: number): Set<number> => {
    known[index] ??= new Set(direct[index]?.flatMap((parent) => [parent, ...ancestors(parent)]));
    return known[index];
  };
  return direct.map((all) => all.filter((parent) => !all.some((other) => ancestors(other).has(parent))));
}

/** Rows from the top: a step stands one row below the last that it waits for. */
function place(steps: Step[], parents: number[][]): { nodes: Placed[]; width: number; height: number } {
  const depths: number[] = [];
  const depthOf = (index: number): number => {
    depths[index] ??= Math.max(-1, ...(parents[index] ?? []).map(depthOf)) + 1;
    return depths[index];
  };
  const rows: number[][] = [];
  for (const index of steps.keys()) rows[depthOf(index)] = [...(rows[depthOf(index)] ?? []), index];
  const widthOf = (count: number): number => count * (NODE.width + GAP.x) - GAP.x;
  const width = widthOf(Math.max(1, ...rows.map((row) => row.length)));
  const nodes = steps.map((step, index) => {
    const row = rows[depthOf(index)] ?? [];
    const x = (width - widthOf(row.length)) / 2 + row.indexOf(index) * (NODE.width + GAP.x);
    return { step, index, x, y: depthOf(index) * (NODE.height + GAP.y) };
  });
  return { nodes, width, height: Math.max(0, rows.length * (NODE.height + GAP.y) - GAP.y) };
}

function edge(from: Placed, to: Placed): string {
  const [x1, x2, bend] = [from.x + NODE.width / 2, to.x + NODE.width / 2, to.y - GAP.y];
  return `M${x1} ${from.y + NODE.height}V${bend}C${x1} ${bend + 20} ${x2} ${bend + 4} ${x2} ${to.y - 1}m-4 -5l4 5l4 -5`;
}

const toneOfStep = (status: string): Tone => (status === "pending" ? "plain" : toneOf(status));

export function Graph({
  steps,
  picked,
  onPick,
}: {
  steps: Step[];
  picked: number;
  onPick(index: number): void;
}): VNode {
  const parents = parentsOf(steps);
  const { nodes, width, height } = place(steps, parents);
  const across = (x: number): string => `${(100 * x) / width}%`;
  const edges = nodes.flatMap((to) => parents[to.index]?.map((parent) => edge(nodes[parent] ?? to, to)) ?? []);
  return (
    <div class="graph">
      <div style={{ minWidth: `${NARROWEST * width}px`, maxWidth: `${width}px`, height: `${height}px` }}>
        <svg viewBox={`0 0 ${width} ${height}`} preserveAspectRatio="none" aria-hidden="true">
          <path d={edges.join("")} />
        </svg>
        {nodes.map(({ step: { tool, status }, index, x, y }) => (
          <button
            key={index}
            type="button"
            class={toneOfStep(status)}
            style={{ left: across(x), top: `${y}px`, width: across(NODE.width), height: `${NODE.height}px` }}
            aria-pressed={index === picked}
            onClick={() => onPick(index)}
          >
            <code class="clipped">
              {index + 1}. {tool}
            </code>
            <Status of={status} tone={toneOfStep(status)} />
            <span class="unseen">{parents[index]?.map((parent) => `, after step ${parent + 1}`)}</span>
          </button>
        ))}
      </div>
    </div>
  );
}
