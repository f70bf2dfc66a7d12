import { structuredPatch } from "diff";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { inertLine } from "../../src/lib/json/inert.ts";
import { Pre } from "./code.tsx";

const TONES: Record<string, string> = { "+": "good", "-": "bad" };
const LONGEST_MS = 500;

/** Each line begins with `+`, `-` or a space. */
export function DiffLines({ lines }: { lines: string[] }): VNode {
  return (
    <div class="diff">
      <Pre>
        {lines.map((line, index) => (
          <span key={index} class={TONES[line.charAt(0)] ?? "plain"}>
            {line.split("\t").map(inertLine).join("\t")}
          </span>
        ))}
      </Pre>
    </div>
  );
}

function changedLines(before: string, after: string): string[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 2, timeout: LONGEST_MS });
  const whole = (sign: string, text: string): string[] => text.split("\n").map((line) => sign + line);
  if (!patch) return [...whole("-", before), ...whole("+", after)];
  const lines = patch.hunks.flatMap((hunk, index) => (index > 0 ? [" …", ...hunk.lines] : hunk.lines));
  return lines.filter((line) => !line.startsWith("\\"));
}

export function Diff({ before, after }: { before: string; after: string }): VNode {
  const lines = useMemo(() => changedLines(before, after), [before, after]);
  return lines.length > 0 ? <DiffLines lines={lines} /> : <p class="muted">Nothing changes.</p>;
}
