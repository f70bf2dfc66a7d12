import { SpineError, toSpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { isFailure, resultValue, type ToolResult } from "../../../core/tool/result.ts";
import { estimateTokens } from "../../../db/text-index/passage.ts";
import { SECOND, within } from "../../../lib/clock.ts";
import { isObject, type JsonObject, objectIn } from "../../../lib/json/json.ts";
import type { Call, Next } from "../../../pipeline/stage.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import type { Recalled } from "./recall/memory-search.ts";
import { isTeamScope, projectTeam, scopeName, TEAM } from "./scopes.ts";

/** A recall gives the local notes alone rather than wait longer for the team's. */
const RECALL_MS = 5 * SECOND;

type Found = Recalled["memories"][number];

const unreachable = (server: string, why: string): string => `The team's hub, "${server}", was left out. ${why}`;

/** Each list keeps its own order, which is not by score alone. */
function interleaved(own: Found[], team: Found[]): Found[] {
  const [a, b] = [[...own], [...team]];
  const merged: Found[] = [];
  while (a[0] && b[0]) merged.push((a[0].score >= b[0].score ? a : b).shift() as Found);
  return [...merged, ...a, ...b];
}

function merge(own: Recalled, team: Recalled, { limit, max_tokens }: JsonObject): Recalled {
  if (team.memories.length === 0) return own;
  const [strong, weak] = own.weak ? [team, own] : [own, team];
  const all =
    own.weak === team.weak ? interleaved(own.memories, team.memories) : [...strong.memories, ...weak.memories];
  let room = Number(max_tokens);
  const memories = all.slice(0, Number(limit)).filter((memory, index) => {
    room -= estimateTokens(JSON.stringify(memory));
    return index === 0 || room >= 0;
  });
  return own.weak && team.weak ? { ...own, memories } : { memories, warning: own.warning };
}

/** One call of a memory tool, on a Spine whose team memories are kept by another: the server that `teamHub` names. */
export class TeamHubCall {
  constructor(
    private readonly services: Services,
    private readonly toolRegistry: ToolRegistry,
    private readonly server: string,
    private readonly call: Call,
    private readonly next: Next,
  ) {}

  run(): Promise<ToolResult> {
    const { tool, args } = this.call;
    if (tool.name === "memory_recall") return this.#recall();
    const items = (args.items ?? [{}]) as JsonObject[];
    const shared = items.map(({ scope }) => this.#teamScope(scope || args.scope));
    if (!shared.some(Boolean)) return this.#hereOrThere();
    if (!shared.every(Boolean))
      throw new SpineError("validation", "The team's memories go to its hub, so save them in a call of their own.");
    if (tool.name !== "memory_persist" && tool.name !== "memory_forget") {
      throw new SpineError("validation", `The team's memories are on its hub, "${this.server}".`, {
        hint: "Use that hub's dashboard, or run this command with its SPINE_URL and SPINE_TOKEN.",
      });
    }
    if (shared.includes(projectTeam(undefined)))
      throw new SpineError("validation", "This project has no git remote, by which colleagues would know it.");
    const scoped = args.items ? { items: items.map((item, index) => ({ ...item, scope: shared[index] })) } : {};
    return this.#send({ ...args, scope: shared[0], ...scoped });
  }

  /** The scope's name on the team's hub, if it is one of the team's. */
  #teamScope(given: unknown): string | undefined {
    const { caller } = this.call;
    // A path means nothing there, and is nobody else's business.
    const project = caller.project && { id: caller.project.remote ?? "" };
    const name = typeof given === "string" ? scopeName({ ...caller, project }, given) : "";
    return isTeamScope(name) ? name : undefined;
  }

  /** An id that is unknown here may be one that a recall gave from there. */
  async #hereOrThere(): Promise<ToolResult> {
    const { args, tool } = this.call;
    try {
      return await this.next(this.call);
    } catch (error) {
      const named = args.id ?? args.supersedes;
      const mayBeTheirs = typeof named === "string" && named.startsWith("mem_") && !args.scope && !tool.admin;
      if (!mayBeTheirs || toSpineError(error).type !== "not_found") throw error;
      // The new text may be private, so it goes only once the hub is known to hold what it replaces.
      if (args.supersedes)
        await this.#send({ id: named }, this.call.signal, this.toolRegistry.requireBuiltIn("memory_get"));
      return this.#send(args);
    }
  }

  async #recall(): Promise<ToolResult> {
    const { args, caller, signal } = this.call;
    const named = this.#teamScope(args.scope);
    if (args.scope !== undefined && !named) return this.next(this.call);
    const scope = named && named !== TEAM ? named : caller.project ? projectTeam(caller.project.remote) : TEAM;
    const givingUp = new AbortController();
    const asking = this.#send({ ...args, scope }, AbortSignal.any([signal, givingUp.signal])).then(
      (result) => resultValue(result) as Recalled,
      (error: unknown) => toSpineError(error).message,
    );
    const [result, team = `It did not answer within ${RECALL_MS / SECOND} s.`] = await Promise.all([
      this.next(this.call),
      within(this.services.host.clock, RECALL_MS, asking),
    ]).finally(() => givingUp.abort());
    const own = resultValue(result) as Recalled;
    if (typeof team !== "string" && Array.isArray(team.memories)) return { data: { ...merge(own, team, args) } };
    const why = typeof team === "string" ? team : "It does not answer as a Spine hub does.";
    return { data: { ...own, warning: [own.warning, unreachable(this.server, why)].filter(Boolean).join(" ") } };
  }

  /** It is a call of that server's like any other, so the user's policy decides whether it may write. */
  async #send(given: JsonObject, signal = this.call.signal, tool = this.call.tool): Promise<ToolResult> {
    const { caller, report } = this.call;
    const args = JSON.parse(JSON.stringify(this.services.redactor.of(caller.user).known(given)));
    const direct = await this.toolRegistry.upstreams.find(`${this.server}__${tool.name}`, { caller, signal });
    // A hub lists only some of its tools.
    const relay = `${this.server}__${tool.annotations.readOnlyHint ? "tool_read" : "tool_call"}`;
    const options = { signal, covered: true };
    const outcome = await (direct
      ? this.call.call(direct.name, args, options)
      : this.call.call(relay, { name: tool.name, arguments: args }, options));
    if (outcome.error) throw outcome.error;
    const data = resultValue(outcome.result);
    if (!isFailure(outcome.result) && isObject(data)) {
      if (tool.name === "memory_persist") report.notices.push(`It is saved on the team's hub, "${this.server}".`);
      return { data };
    }
    const {
      type = "unavailable",
      message = "It gave no answer.",
      hint,
    } = objectIn(objectIn(data).error) as Partial<SpineError>;
    throw new SpineError(type, `The team's hub, "${this.server}": ${message}`, { hint });
  }
}
