import type { ComponentChildren, VNode } from "preact";
import { may } from "../../api/account.ts";
import { href } from "../../state/route.ts";
import { compact, counted, duration, NONE, number, percent } from "../../ui/format.ts";
import { failuresHref } from "../sessions/calls.tsx";
import type { Statistics } from "./statistics.ts";

const CHARS_PER_TOKEN = 4;

const modelTokens = (chars: number): string => compact(Math.round(chars / CHARS_PER_TOKEN));

function Figure({
  name,
  value,
  to,
  children,
}: {
  name: string;
  value: string;
  to?: string | false;
  children: ComponentChildren;
}): VNode {
  const figure = (
    <>
      <strong>{value}</strong> <small>{children}</small>
    </>
  );
  return (
    <div>
      <dt>{name}</dt>
      <dd>{to && may("session_calls") ? <a href={to}>{figure}</a> : figure}</dd>
    </div>
  );
}

export function Figures({ of: { since, total, cache, recovery, kept_out: kept } }: { of: Statistics }): VNode {
  const definitions = kept.server_tool_chars - kept.listed_chars;
  return (
    <dl class="figures">
      <Figure
        name="Calls"
        value={number(total.calls)}
        to={total.calls > 0 && href("sessions", undefined, { view: "calls", since })}
      >
        {number(total.calls - total.errors)} succeeded
      </Figure>
      <Figure
        name="Errors"
        value={percent(total.errors, total.calls)}
        to={total.errors > 0 && failuresHref(undefined, { since })}
      >
        {counted(total.errors, "failed call")}
      </Figure>
      <Figure name="Median time" value={duration(total.p50_ms)}>
        {total.p95_ms === null ? "No calls" : `95% within ${duration(total.p95_ms)}`}
      </Figure>
      <Figure name="Cache hit rate" value={percent(cache.hits, cache.lookups)}>
        of {counted(cache.lookups, "look-up")}
      </Figure>
      <Figure name="Recoveries" value={number(recovery.recovered)}>
        of {counted(recovery.faults, "call")} retried
      </Figure>
      <Figure name="Context saved" value={kept.result_chars > 0 ? `≈${modelTokens(kept.result_chars)}` : NONE}>
        {kept.results > 0 ? `model tokens, of ${counted(kept.results, "long result")}.` : "No result was shortened."}
        {definitions > 0 && ` Also ≈${modelTokens(definitions)} a chat in tool lists.`}
      </Figure>
    </dl>
  );
}
