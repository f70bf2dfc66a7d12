import type { VNode } from "preact";
import { requestJson } from "../../api/request.ts";
import { type Loading, useData } from "../../api/use-data.ts";
import { href } from "../../state/route.ts";
import { Empty } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Table } from "../../ui/table.tsx";

const PAGE = 50;

export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  properties?: Record<string, Schema | boolean>;
  required?: string[];
  items?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
  definitions?: Record<string, Schema>;
}

export interface Tool {
  name: string;
  description: string;
  group: string;
  server?: string;
  inputSchema: Schema;
  annotations: { readOnlyHint?: boolean; destructiveHint?: boolean };
  examples?: object[];
}

export function projectHeader(project: string | undefined): Record<string, string> {
  return project ? { "Spine-Project": encodeURIComponent(project) } : {};
}

export function useTools(project: string | undefined): Loading<Tool[]> {
  const load = async (signal: AbortSignal): Promise<Tool[]> =>
    (await requestJson<{ tools: Tool[] }>("api/tools", { signal, headers: projectHeader(project) })).tools;
  return useData(project ?? "", load, { on: ["service.", "config.", "workflow.saved"], gapMs: 1000 });
}

export function Effect({ annotations: { readOnlyHint, destructiveHint } }: Pick<Tool, "annotations">): VNode {
  if (readOnlyHint) return <span class="tag">reads</span>;
  return destructiveHint ? <span class="tag bad">may destroy</span> : <span class="tag warn">writes</span>;
}

interface ToolTableProps {
  tools: Tool[];
  project: string | undefined;
  /** The search and the filter that gave these tools. */
  filters?: string;
}

export function ToolTable({ tools, project, filters }: ToolTableProps): VNode {
  const { cursor = 0, buttons } = usePaging<number>(filters);
  return (
    <>
      <Table
        rows={tools.slice(cursor, cursor + PAGE)}
        keyOf={({ name }) => name}
        empty={<Empty title={filters ? "No tool fits" : "No tools to show"} />}
        columns={[
          {
            name: "Tool",
            as: "main",
            cell: ({ name, description }) => (
              <>
                <a class="mono" href={href("tools", name, { project })}>
                  {name}
                </a>
                <small>{description.slice(0, 300)}</small>
              </>
            ),
          },
          { name: "From", as: "extra muted short", cell: ({ server, group }) => server ?? `Spine, ${group}` },
          { name: "Effect", as: "actions", cell: (tool) => <Effect {...tool} /> },
        ]}
      />
      {buttons(cursor + PAGE < tools.length ? cursor + PAGE : null, ["Previous", "Next"])}
    </>
  );
}
