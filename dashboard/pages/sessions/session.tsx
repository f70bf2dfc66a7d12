import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { go, href } from "../../state/route.ts";
import { Confirm } from "../../ui/controls.tsx";
import { clientName, counted, number } from "../../ui/format.ts";
import { Card, Facts, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { fullTime } from "../../ui/time.tsx";
import { SaveWorkflow } from "../workflows/save-workflow.tsx";
import { FilterControls, FilteredCalls, failuresHref } from "./calls.tsx";

interface Summary {
  session: string;
  summary: string;
  total_calls: number;
  errors?: number;
  client?: string;
  started_at?: string;
  project: string | null;
  git?: { branch?: string; commit?: string };
}

/** Deletes a session, and says what went with it. */
export async function deleteSession(session: string): Promise<string> {
  const { calls, turns } = await call<{ calls: number; turns: number }>("session_delete", { session });
  const erased = [turns > 0 && counted(turns, "turn"), calls > 0 && counted(calls, "call")].filter(Boolean);
  return erased.length > 0 ? `Deleted, with ${erased.join(" and ")}.` : "Deleted.";
}

/** A summary's first line is for a model. It names the session by its id, and its times in UTC. */
export const withoutHeadline = (summary: string): string => summary.replace(/Summary of session .*\n?/g, "");

function Overview({ session, summary, total_calls, errors, project, git }: Summary): VNode {
  const failures = <a href={failuresHref(session)}>{counted(errors ?? 0, "call")}</a>;
  const text = withoutHeadline(summary);
  return (
    <Card title="Summary">
      <Facts
        of={[
          ["Calls", number(total_calls)],
          ["Failed", errors ? failures : "None"],
          ["Project", project],
          ["Branch", git?.branch],
          ["Commit", git?.commit?.slice(0, 10)],
        ]}
      />
      {text && <p class="prose muted">{text}</p>}
    </Card>
  );
}

export function SessionPage({ session }: { session: string }): VNode {
  const summary = useTool<Summary>("session_summary", { session }, { on: ["call.", "session."], gapMs: 2000 });
  const { client, started_at } = summary.data ?? {};
  async function remove(): Promise<string> {
    const said = await deleteSession(session);
    go(href("sessions"));
    return said;
  }
  const actions = summary.data && (
    <>
      <SaveWorkflow from={{ from_session: session }} />
      {may("session_delete") && (
        <Confirm label="Delete" what="this session" work={remove}>
          Its calls, its summary and any conversation in it are erased for good. Memories that were saved in it stay,
          and so do the Overview's counts.
        </Confirm>
      )}
    </>
  );
  return (
    <Page
      title={client ? `Session with ${clientName(client)}` : "Session"}
      about={started_at && `Began ${fullTime(started_at)}`}
      back={["Sessions", href("sessions")]}
      actions={actions}
    >
      <Loaded from={summary}>
        {(data) => (
          <>
            <Overview {...data} />
            {may("session_calls") && (
              <Card title="Timeline" actions={<FilterControls label="Search its calls" />}>
                <FilteredCalls session={session} />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
