import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { requestJson } from "../../api/request.ts";
import { type Loading, useData } from "../../api/use-data.ts";
import { href, type Route, useQuery } from "../../state/route.ts";
import { Filter, Search } from "../../ui/controls.tsx";
import { counted } from "../../ui/format.ts";
import { Empty, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { projectHeader, type Tool, ToolTable, useTools } from "./tool-table.tsx";
import { TryTool } from "./try-tool.tsx";

const MOST_MATCHES = 200;

interface Found {
  tools: { name: string }[];
  more?: string[];
  unavailable?: { server: string }[];
}

/** The search that assistants and `spine tools` use. */
function useSearch(query: string, server: string | undefined, project: string | undefined): Loading<Found> {
  const body = JSON.stringify({ query, server, limit: MOST_MATCHES });
  const headers = { ...projectHeader(project), "Spine-History": "off" };
  const load = (signal: AbortSignal): Promise<Found> =>
    requestJson("api/tools/tool_search", { method: "POST", body, headers, signal });
  return useData(query === "" ? null : body + project, load, { on: ["config."], keep: true });
}

/** The hub's search leaves out the tools that are for people, so an exact name finds those. */
function matches(all: Tool[], query: string, { tools, more = [] }: Found): Tool[] {
  const byName = new Map(all.map((tool) => [tool.name, tool]));
  return [...new Set([query, ...tools.map(({ name }) => name), ...more])].flatMap((name) => byName.get(name) ?? []);
}

function ToolList({ tools, project }: { tools: Loading<Tool[]>; project: string | undefined }): VNode {
  const [query = "", setQuery] = useQuery("q");
  const [from] = useQuery("from");
  const all = tools.data?.toSorted((a, b) => Number(!a.server) - Number(!b.server)) ?? [];
  const found = useSearch(query, from, project);
  const groups = Object.fromEntries(all.map(({ server, group }) => [group, server ?? `Spine, ${group}`]));
  const filters = query || from ? JSON.stringify([query, from]) : undefined;
  const table = (some: Tool[]): VNode => (
    <ToolTable tools={some.filter(({ group }) => group === (from ?? group))} project={project} filters={filters} />
  );
  const unavailable = query ? found.data?.unavailable?.map(({ server }) => server) : undefined;
  return (
    <Page
      title="Tools"
      about={`${tools.data ? `${counted(all.length, "tool")}. ` : ""}Pick one to try it.`}
      actions={
        <>
          {may("tool_search") && <Search label="Search tools" query={query} onSearch={setQuery} />}
          <Filter label="From" name="from" of={{ "": "From anywhere", ...groups }} />
        </>
      }
    >
      {unavailable && (
        <p class="callout warn">
          These servers could not be searched: {unavailable.join(", ")}. <a href={href("servers")}>See why</a>
        </p>
      )}
      <section class="card">
        <Loaded from={tools}>
          {() => (query ? <Loaded from={found}>{(hits) => table(matches(all, query, hits))}</Loaded> : table(all))}
        </Loaded>
      </section>
    </Page>
  );
}

export function Tools({ id, query }: Route): VNode {
  const project = query.get("project") ?? undefined;
  const tools = useTools(project);
  if (id === undefined) return <ToolList tools={tools} project={project} />;
  const tool = tools.data?.find(({ name }) => name === id);
  const actions = tool?.server && may("services_status") && (
    <a href={href("servers", tool.server, { project })}>Its server, {tool.server}</a>
  );
  return (
    <Page title={id} back={["Tools", href("tools")]} actions={actions}>
      <Loaded from={tools}>
        {() =>
          tool ? (
            <TryTool tool={tool} project={project} />
          ) : (
            <Empty title="No tool of this name can be used from here">
              It may be switched off or denied on its server's page.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
