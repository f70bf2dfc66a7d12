import type { VNode } from "preact";
import { UNKNOWN_TOOL } from "../../../src/core/history.ts";
import { me } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { href } from "../../state/route.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { clientName, duration, words } from "../../ui/format.ts";
import { Empty, Facts } from "../../ui/layout.tsx";
import { ToolResult } from "../../ui/result.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { fullTime } from "../../ui/time.tsx";
import { Value } from "../../ui/value.tsx";

export interface Call {
  id: string;
  session: string;
  client: string;
  place: number;
  tool: string;
  at: string;
  ms: number | null;
  ok: boolean;
  error: string | null;
  message?: string;
  cache: string | null;
  recovery: { strategy: string; outcome: string }[];
  arguments?: unknown;
  result?: unknown;
}

const ERROR_WORDS: Record<string, string> = {
  validation: "invalid",
  auth: "not signed in",
  rate_limit: "rate limited",
  timeout: "timed out",
  network: "unreachable",
  unknown: "failed",
};

/** These calls succeed once there is a run, whatever then becomes of it. */
const STARTS_A_RUN = /^workflow_(run|_\w+)$/;

export function Outcome({ tool, ok, error }: Call): VNode {
  if (ok && STARTS_A_RUN.test(tool)) return <Status of="started" />;
  if (error === "approval_required") return <Status of="needed approval" tone="warn" />;
  return ok ? <Status of="ok" /> : <Status of={error ? (ERROR_WORDS[error] ?? error) : "failed"} tone="bad" />;
}

export const toolLabel = (tool: string): string => (tool === UNKNOWN_TOOL ? "No such tool" : tool);

/** The message that the client got, without the tool's name, which stands beside it. */
export const messageOf = ({ tool, message }: Call): string | undefined => message?.replace(`${tool}: `, "");

/** Names a call in the address. */
export const addressOf = ({ place, session }: Call): string => `${place}:${session}`;

/** The hub gives stored contents only to a person whose sign-in is not limited to some tools. */
function readsContents(): boolean {
  const { scope, token, tools } = me();
  return !tools && (scope === "admin" || token?.kind === "browser");
}

function Contents(call: Call): VNode {
  const { ok, error, result } = call;
  const message = messageOf(call);
  if (!readsContents()) return <p class="muted">This access token may not read messages, arguments or results.</p>;
  return (
    <>
      {message && <p class="callout bad">{message}</p>}
      {!ok && !message && <p class="muted">Its message was not kept, or has been erased.</p>}
      {call.arguments === undefined ? (
        <p class="muted">The history keeps no arguments or result of this call.</p>
      ) : (
        <>
          <h3>Arguments</h3>
          <Value of={call.arguments} />
          {!error && <h3>Result</h3>}
          {!error && <ToolResult of={result} />}
          <small>The history keeps these redacted and clipped.</small>
        </>
      )}
    </>
  );
}

function Details(call: Call): VNode {
  const retries = call.recovery.map(({ strategy, outcome }) => words(`${strategy}: ${outcome}`));
  return (
    <>
      <Facts
        of={[
          ["Outcome", <Outcome key="outcome" {...call} />],
          ["Started", fullTime(call.at)],
          ["Time", duration(call.ms)],
          [
            "Session",
            <a key="session" href={href("sessions", call.session)}>
              {clientName(call.client)}
            </a>,
          ],
          ["Cache", call.cache && (call.cache === "miss" ? "Not in it" : "Answered from it")],
          ["Recovery", retries.join(", ")],
        ]}
      />
      <Contents {...call} />
    </>
  );
}

export function CallDetails({ address, onClose }: { address: string; onClose(): void }): VNode {
  const [, place = "0", session] = /^(\d+):(.*)/s.exec(address) ?? [];
  const args = { session, before: Number(place) + 1, limit: 1, contents: readsContents() };
  const stored = useTool<{ calls: Call[] }>("session_calls", args);
  const call = stored.data?.calls.find((one) => addressOf(one) === address);
  return (
    <Dialog title={call ? toolLabel(call.tool) : "Call"} side onClose={onClose}>
      <Loaded from={stored}>
        {() => (call ? <Details {...call} /> : <Empty title="This call is no longer kept" />)}
      </Loaded>
    </Dialog>
  );
}
