import type { ComponentChildren, VNode } from "preact";
import type { Failure } from "../api/request.ts";
import type { Loading } from "../api/use-data.ts";
import { sentenceOf } from "./failure-text.ts";
import { words } from "./format.ts";

export type Tone = "good" | "warn" | "bad" | "busy" | "plain";

const WORDS: Record<Exclude<Tone, "plain">, string[]> = {
  good: ["healthy", "completed", "active", "ok", "open", "live", "added"],
  warn: ["degraded", "waiting", "needs_attention", "pending", "changed"],
  bad: ["down", "failed", "removed"],
  busy: ["running"],
};

export function toneOf(status: string): Tone {
  return (Object.keys(WORDS) as (keyof typeof WORDS)[]).find((tone) => WORDS[tone].includes(status)) ?? "plain";
}

export function Status({ of, tone = toneOf(of) }: { of: string; tone?: Tone }): VNode {
  return <span class={`status ${tone}`}>{words(of)}</span>;
}

export function Problem({ of }: { of: Failure | undefined }): VNode | null {
  if (!of) return null;
  return (
    <p class="callout bad" role="alert">
      {sentenceOf(of)}
    </p>
  );
}

interface LoadedProps<Data> {
  from: Loading<Data>;
  children(data: Data): ComponentChildren;
}

export function Loaded<Data>({ from: { data, failure }, children }: LoadedProps<Data>): ComponentChildren {
  return (
    <>
      <Problem of={failure} />
      {data === undefined ? !failure && <p class="loading">Loading…</p> : children(data)}
    </>
  );
}
