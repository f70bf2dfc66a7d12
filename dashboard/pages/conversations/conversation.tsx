import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { go, href } from "../../state/route.ts";
import { Confirm } from "../../ui/controls.tsx";
import { counted, projectName } from "../../ui/format.ts";
import { Empty, Page } from "../../ui/layout.tsx";
import { Loaded, Problem, Status } from "../../ui/status.tsx";
import { fullTime } from "../../ui/time.tsx";
import { deleteSession } from "../sessions/session.tsx";

export const LIVE = { on: ["conversation.", "session.deleted", "memory.forgotten"], gapMs: 1000, keep: true };

export const CLIENT_NAMES: Record<string, string> = {
  "claude-code": "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  opencode: "opencode",
  cursor: "Cursor",
  vscode: "VS Code",
  chatgpt: "ChatGPT",
  "claude-ai": "claude.ai",
};

export const speakerOf = (role: string, client: string): string =>
  role === "user" ? "You" : (CLIENT_NAMES[client] ?? client);

interface Turn {
  id: string;
  role: string;
  at: string;
  text: string;
  truncated?: true;
  calls?: { tool: string; ok?: boolean; command?: string; paths?: string[] }[];
}

interface Exchange {
  title: string;
  client: string;
  project: string | null;
  turns: Turn[];
  earlier: string | null;
  later: string | null;
}

type Query = Record<string, string | undefined>;

/** The hub keeps chats from every access token, the owner's too, so this is no fault to show in red. */
export function Withheld({ reason }: { reason: string }): VNode {
  return (
    <Page title="Conversations">
      <section class="card">
        <Empty title="Not shown to this sign-in">
          {reason} A sign-in made with <code>spine ui</code>, where the hub runs, needs no access token.
        </Empty>
      </section>
    </Page>
  );
}

function Calls({ calls = [] }: Pick<Turn, "calls">): VNode | null {
  const failed = calls.filter(({ ok }) => ok === false).length;
  if (calls.length === 0) return null;
  return (
    <details>
      <summary>
        {counted(calls.length, "tool call")}
        {failed > 0 && `, ${failed} failed`}
      </summary>
      <ul>
        {calls.map(({ tool, ok, command, paths }, index) => (
          <li key={index}>
            {tool} <code>{command ?? paths?.join(", ")}</code> {ok === false && <Status of="failed" />}
          </li>
        ))}
      </ul>
    </details>
  );
}

interface TurnProps {
  session: string;
  client: string;
  turn: Turn;
  found: boolean;
  onForgotten(): void;
}

function TurnEntry({ session, client, turn, found, onForgotten }: TurnProps): VNode {
  const { id, role, at, text, truncated, calls } = turn;
  const item = useRef<HTMLLIElement>(null);
  const [opened, setOpened] = useState(false);
  const alone = { session, around: id, limit: 1, max_tokens: 1_000_000 };
  const reading = useTool<Exchange>(opened && "conversation_read", alone);
  const whole = reading.data?.turns[0]?.text;
  useEffect(() => void (found && item.current?.scrollIntoView({ block: "center" })), [found]);
  async function forget(): Promise<string> {
    await call("memory_forget", { id });
    onForgotten();
    return "Forgotten.";
  }
  return (
    <li ref={item} class={role} aria-current={found || undefined}>
      <div class="row spread">
        <small>
          <strong>{speakerOf(role, client)}</strong> · <time dateTime={at}>{fullTime(at)}</time>
        </small>
        {may("memory_forget") && (
          <Confirm label="Forget" what="this turn" look="quiet" work={forget}>
            It is erased from Spine for good, and is not taken in again. The client's own copy stays.
          </Confirm>
        )}
      </div>
      <div class="prose">{whole ?? text}</div>
      {truncated && !whole && (
        <div>
          <button type="button" onClick={() => setOpened(true)}>
            Show all of it
          </button>
        </div>
      )}
      <Problem of={reading.failure} />
      <Calls calls={calls} />
    </li>
  );
}

export function ConversationPage({
  session,
  filters,
  place,
}: {
  session: string;
  filters: Query;
  place: Query;
}): VNode {
  const read = useTool<Exchange>("conversation_read", { session, ...place, limit: 40, max_tokens: 20_000 }, LIVE);
  const list = href("conversations", undefined, filters);
  const at = (to: Query): string => href("conversations", session, { ...filters, ...to });
  useEffect(() => void (place.after && scrollTo(0, 0)), [place.after]);
  async function remove(): Promise<string> {
    const said = await deleteSession(session);
    go(list);
    return said;
  }
  if (read.failure?.type === "denied") return <Withheld reason={read.failure.message} />;
  const { title, client = "", project } = read.data ?? {};
  const about = [CLIENT_NAMES[client], project && projectName(project)].filter(Boolean).join(" · ");
  const actions = read.data && (
    <>
      {may("session_summary") && <a href={href("sessions", session)}>Its session</a>}
      {may("session_delete") && (
        <Confirm label="Delete" what="this conversation" work={remove}>
          It is erased from Spine for good, with its session's calls, and is not taken in again. The client's own copy
          stays.
        </Confirm>
      )}
    </>
  );
  return (
    <Page title={title || "Conversation"} about={about} back={["Conversations", list]} actions={actions}>
      <section class="card">
        <Loaded from={read}>
          {({ turns, earlier, later }) => (
            <ol class="entries turns">
              {earlier && (
                <li>
                  <a href={at({ before: earlier })}>Earlier turns</a>
                </li>
              )}
              {turns.map((turn, index) => (
                <TurnEntry
                  key={turn.id}
                  {...{ session, client, turn }}
                  found={turn.id === place.around}
                  // The address cannot go on naming a turn that is gone.
                  onForgotten={() => turn.id === place.around && go(at({ before: turns[index + 1]?.id }))}
                />
              ))}
              {later && (
                <li>
                  <a href={at({ after: later })}>Later turns</a>
                </li>
              )}
            </ol>
          )}
        </Loaded>
      </section>
    </Page>
  );
}
