import type { VNode } from "preact";
import { useTool } from "../../api/use-data.ts";
import { href, type Route, setQuery } from "../../state/route.ts";
import { Filter, Search } from "../../ui/controls.tsx";
import { counted, projectName } from "../../ui/format.ts";
import { Empty, Page } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Time } from "../../ui/time.tsx";
import { CLIENT_NAMES, ConversationPage, LIVE, speakerOf, Withheld } from "./conversation.tsx";

interface Conversation {
  session: string;
  client: string;
  project: string | null;
  title: string;
  started_at: string;
  updated_at: string;
  turns: number;
  match?: { id: string; role: string; at: string; text: string };
}

type Filters = Partial<Record<"q" | "client" | "project", string>>;

function Entry({ of, filters }: { of: Conversation; filters: Filters }): VNode {
  const { session, client, project, title, updated_at, turns, match } = of;
  return (
    <li>
      <a class="clipped" href={href("conversations", session, { ...filters, around: match?.id })}>
        {title || "Untitled"}
      </a>
      {match && (
        <p class="prose">
          <strong>{speakerOf(match.role, client)}:</strong> {match.text}
        </p>
      )}
      <small>
        <span class="tag">{CLIENT_NAMES[client]}</span>{" "}
        {project && (
          <>
            <a href={href("conversations", undefined, { ...filters, project })} title={`Only the chats of ${project}`}>
              {projectName(project)}
            </a>
            {" · "}
          </>
        )}
        {counted(turns, "turn")} · <Time at={match?.at ?? updated_at} />
      </small>
    </li>
  );
}

function ConversationList({ filters }: { filters: Filters }): VNode {
  const { q: query, client, project } = filters;
  const { cursor: offset, buttons } = usePaging<number>(JSON.stringify(filters));
  type Listed = { conversations: Conversation[]; next_offset: number | null };
  const args = { query, client, project, all_projects: !project, limit: 30, offset };
  const listed = useTool<Listed>("conversation_list", args, LIVE);
  const nothing =
    query || client || project ? (
      <Empty title="Nothing fits" />
    ) : (
      <Empty title="No conversations yet">
        Spine reads your clients' chats once you have agreed to that, with <code>spine install --chats</code>.
      </Empty>
    );
  if (listed.failure?.type === "denied") return <Withheld reason={listed.failure.message} />;
  const actions = (
    <>
      <Search label="Search conversations" query={query ?? ""} onSearch={(q) => setQuery({ q })} />
      <Filter label="Client" name="client" of={{ "": "All clients", ...CLIENT_NAMES }} />
      {project && (
        <button type="button" title={`Only the chats of ${project}`} onClick={() => setQuery({ project: undefined })}>
          {projectName(project)} <span aria-hidden="true">✕</span>
          <span class="unseen">: show all projects</span>
        </button>
      )}
    </>
  );
  return (
    <Page title="Conversations" about="What you and your assistants said, in every client." actions={actions}>
      <section class="card">
        <Loaded from={listed}>
          {({ conversations, next_offset }) => (
            <>
              {conversations.length === 0 ? (
                nothing
              ) : (
                <ul class="entries chats">
                  {conversations.map((one) => (
                    <Entry key={one.session + one.started_at} of={one} filters={filters} />
                  ))}
                </ul>
              )}
              {buttons(next_offset, query ? ["Previous", "Next"] : undefined)}
            </>
          )}
        </Loaded>
      </section>
    </Page>
  );
}

export function Conversations({ id, query }: Route): VNode {
  const { q, client, project, around, before, after } = Object.fromEntries(query);
  const filters = { q, client, project };
  if (id === undefined) return <ConversationList filters={filters} />;
  return <ConversationPage session={id} filters={filters} place={{ around, before, after }} />;
}
