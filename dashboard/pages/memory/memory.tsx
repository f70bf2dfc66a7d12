import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { type Loading, useTool } from "../../api/use-data.ts";
import { go, href, usePanel, useQuery } from "../../state/route.ts";
import { Filter, Search } from "../../ui/controls.tsx";
import { Dialog, DialogButton } from "../../ui/dialog.tsx";
import { Choice, Field, Form, type Values } from "../../ui/form.tsx";
import { Empty, Page } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Time } from "../../ui/time.tsx";
import { withoutHeadline } from "../sessions/session.tsx";
import { KINDS, MemoryDetails, type Remembered } from "./memory-details.tsx";
import { type Scopes, scopeChoices, scopeLabel, writableScopes } from "./scopes.ts";

interface Found extends Scopes {
  memories: Remembered[];
  next_before?: number | null;
  next_offset?: number | null;
}

const PAGE = 30;
const LIVE = { on: ["memory.", "session.summarised"], gapMs: 1000, keep: true };

/** A person browses every scope. An assistant's access token can only search, in the scopes that its recall covers. */
function useMemories(query: string | undefined, scope = "*", cursor = 0): Loading<Found> {
  const browsable = may("memory_list");
  const place = query ? { offset: cursor } : { before: cursor || undefined };
  const listed = useTool<Found>(browsable && "memory_list", { query, scope, ...place, limit: PAGE }, LIVE);
  const end = cursor + PAGE;
  const recall = { query, limit: end + 1, max_tokens: 400 * end };
  const { data, failure } = useTool<Found>(!browsable && !!query && "memory_recall", recall, LIVE);
  const page = data && { memories: data.memories.slice(cursor, end), next_offset: data.memories[end] && end };
  return browsable ? listed : { data: page, failure };
}

function Entries({ found, onOpen }: { found: Found; onOpen(id: string): void }): VNode {
  return (
    <ul class="entries">
      {found.memories.map(({ id, content, kind, scope, at, summary_of }) => (
        <li key={id}>
          <p class="prose" id={id}>
            {summary_of ? withoutHeadline(content) : content}
          </p>
          <div class="row spread">
            <small>
              {summary_of ? (
                <a href={href("sessions", summary_of)}>Summary of a session</a>
              ) : (
                <span class="tag">{kind}</span>
              )}
              {" · "}
              {scopeLabel(scope, found)} · <Time at={at} />
            </small>
            <button type="button" class="quiet" aria-describedby={id} onClick={() => onOpen(id)}>
              {may("memory_edit") && !summary_of ? "Edit" : "Open"}
            </button>
          </div>
        </li>
      ))}
    </ul>
  );
}

function NewMemory({ scope, known }: { scope: string | undefined; known: Scopes }): VNode {
  async function save(values: Values): Promise<string> {
    const { id, created } = await call<{ id: string; created: number }>("memory_persist", values);
    go(href("memory", undefined, { scope: scope && values.scope, memory: id }));
    return created > 0 ? "Remembered." : "This was remembered already.";
  }
  return (
    <DialogButton label="New memory" look="primary">
      {(close) => (
        <Form submit="Remember" draft="new memory" action={save} onDone={close}>
          <Field label="What to remember" name="content" rows={5} required />
          <Field label="Kind" name="kind" options={KINDS} />
          <Choice
            label="Scope"
            name="scope"
            of={scopeChoices(writableScopes(known), known)}
            initial={scope}
            hint="Where it is recalled. A project is listed once a client has used Spine in it."
          />
        </Form>
      )}
    </DialogButton>
  );
}

export function Memory(): VNode {
  const [query, setQuery] = useQuery("q");
  const [scope, setScope] = useQuery("scope");
  const panel = usePanel("memory");
  const { cursor, buttons } = usePaging<number>(JSON.stringify([query, scope]));
  const found = useMemories(query, scope, cursor);
  const known: Scopes = found.data ?? {};
  const browsable = may("memory_list");
  // A scope goes with its last memory, and its filter must not then hide all the others.
  useEffect(() => {
    if (scope && known.scopes && !known.scopes.includes(scope)) setScope(undefined);
  }, [found.data]);
  const nothing =
    query || cursor ? (
      <Empty title={query ? "Nothing fits" : "Nothing older"} />
    ) : (
      <Empty title="Nothing remembered yet">
        Ask your assistant to remember something, and every client will know it.
      </Empty>
    );
  const actions = (
    <>
      <Search label="Search memories" query={query ?? ""} onSearch={setQuery} />
      {browsable && (
        <Filter
          label="Scope to show"
          name="scope"
          of={{ "": "All scopes", ...scopeChoices(known.scopes ?? [], known) }}
        />
      )}
      {may("memory_persist") && <NewMemory scope={scope} known={known} />}
    </>
  );
  return (
    <Page title="Memory" about="What your assistants know across chats." actions={actions}>
      <section class="card">
        {query || browsable ? (
          <Loaded from={found}>
            {(page) => (
              <>
                {page.memories.length > 0 ? <Entries found={page} onOpen={panel.open} /> : nothing}
                {query ? buttons(page.next_offset, ["Previous", "Next"]) : buttons(page.next_before)}
              </>
            )}
          </Loaded>
        ) : (
          <Empty title="Search to see memories" />
        )}
      </section>
      {panel.value && (
        <Dialog title="Memory" side onClose={panel.close}>
          <MemoryDetails id={panel.value} known={known} onDone={panel.close} />
        </Dialog>
      )}
    </Page>
  );
}
