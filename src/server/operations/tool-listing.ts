import { mayUseServer } from "../../core/access.ts";
import type { RequestContext } from "../../core/tool/call.ts";
import type { Tool } from "../../core/tool/tool.ts";
import type { Hub } from "../../hub.ts";
import type { DiscoveryTimeout, ServerOverview } from "../../pipeline/tool-registry.ts";

type Shown = "name" | "description" | "group" | "inputSchema" | "outputSchema" | "annotations" | "examples";

/** A tool as plain data. `server` is absent for a built-in. */
export type ToolView = Pick<Tool, Shown | "admin" | "long"> & { server?: string };

export interface ToolListing {
  tools: (ToolView & { listed: boolean })[];
  servers: Omit<ServerOverview, "instructions">[];
}

export function viewOf(tool: Tool): ToolView {
  const { name, description, group, upstream, inputSchema, annotations, examples, admin, long } = tool;
  return {
    name,
    description,
    group,
    server: upstream && group,
    inputSchema,
    // This is a getter because the schema is slow to build, and a call does not need it.
    get outputSchema() {
      return tool.outputSchema;
    },
    annotations,
    examples,
    admin,
    long,
  };
}

/** Finds a tool before its flags are read. If a call was meant, a failure to find it is that call's failure. */
export function findTool(hub: Hub, name: string, context: RequestContext, toCall: boolean): Promise<Tool> {
  return hub.toolRegistry.find(name, context).catch(async (notFound: unknown) => {
    if (toCall) await hub.call(name, {}, context.caller, { notFound });
    throw notFound;
  });
}

/** The caller's tools, after a wait for servers whose tools have never been seen. */
export async function toolListing(
  { toolRegistry }: Hub,
  context: RequestContext,
  timeout: DiscoveryTimeout,
): Promise<ToolListing> {
  const { caller } = context;
  await toolRegistry.upstreams.discover(context, timeout).catch(() => undefined);
  const listed = new Set(toolRegistry.listed(caller));
  return {
    tools: toolRegistry.usable(caller).map((tool) => ({ ...viewOf(tool), listed: listed.has(tool) })),
    servers: toolRegistry.upstreams
      .servers(caller)
      .flatMap(({ name, tools, problem }) => (mayUseServer(caller, name) ? { name, tools, problem } : [])),
  };
}
