import * as z from "zod";
import type { CallContext } from "../../core/call.ts";
import type { Tool } from "../../core/tool.ts";
import { WORKFLOW_PREFIX } from "../../pipeline/catalogue.ts";
import { terms } from "../../text/terms.ts";
import type { ContextPorts, NeededCredential } from "./ports.ts";

const ENTITIES_SUGGESTED = 3;

export const suggestion = z.object({
  type: z.enum(["credential", "service", "workflow", "entity", "session"]),
  message: z.string(),
  tool: z.string(),
  arguments: z.looseObject({}).optional(),
});

type Suggestion = z.input<typeof suggestion>;

/** The saved workflow that shares most words with the query: two at least, unless the query has only one. */
function fittingWorkflows(tools: Tool[], query: string): Suggestion[] {
  const workflows = tools.filter(({ name, upstream }) => !upstream && name.startsWith(WORKFLOW_PREFIX));
  const wanted = new Set(terms(query));
  const shared = ({ name, description }: Tool): number =>
    new Set(
      terms(`${name.slice(WORKFLOW_PREFIX.length).replaceAll("_", " ")} ${description}`).filter((term) =>
        wanted.has(term),
      ),
    ).size;
  return workflows
    .map((tool) => ({ tool, score: shared(tool) }))
    .filter(({ score }) => score > 0 && score >= Math.min(2, wanted.size))
    .sort((a, b) => b.score - a.score)
    .slice(0, 1)
    .map(({ tool }) => ({ type: "workflow", message: "A saved workflow fits this task.", tool: tool.name }));
}

function earlierWork({ sessions: { reader } }: ContextPorts, { caller, report }: CallContext): Suggestion[] {
  const current = reader.find(caller.user, report.session);
  const latest = current?.worked_at || current?.parent ? undefined : reader.latest(caller, report.session);
  if (!latest?.worked_at) return [];
  const message = "An earlier session can be picked up.";
  return [{ type: "session", message, tool: "session_resume", arguments: { session: latest.id } }];
}

interface Findings {
  query: string;
  entities: string[];
  credentials: NeededCredential[];
  unwell: number;
}

/** Next steps, each with a tool that exists and that this caller may use. */
export function suggest(ports: ContextPorts, context: CallContext, found: Findings): Suggestion[] {
  const { caller } = context;
  const tools = ports.catalogue.usable(caller);
  const credentials = found.credentials
    .filter(({ available }) => !available)
    .map(
      ({ credential_type, target }): Suggestion => ({
        type: "credential",
        message: `No ${credential_type} is stored for ${target}.`,
        tool: "credential_provision",
        arguments: { credential_type, target },
      }),
    );
  const entities = found.entities
    .filter((name) => ports.hasIdentity?.(caller, name) === false)
    .slice(0, ENTITIES_SUGGESTED)
    .map((name): Suggestion => ({ type: "entity", message: `"${name}" has no id yet.`, tool: "identity_mint" }));
  const services: Suggestion[] =
    found.unwell > 0
      ? [{ type: "service", message: `Services degraded or down: ${found.unwell}.`, tool: "services_status" }]
      : [];
  const all = [
    ...credentials,
    ...services,
    ...fittingWorkflows(tools, found.query),
    ...entities,
    ...earlierWork(ports, context),
  ];
  return all.filter(({ tool }) => tools.some(({ name }) => name === tool));
}
