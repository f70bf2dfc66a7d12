import { OWNER, type Project } from "../../../core/caller.ts";
import type { Services } from "../../../core/feature.ts";
import { MINUTE } from "../../../lib/clock.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { Call, Stage } from "../../../pipeline/stage.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import { hasTokens } from "../../security/index.ts";
import { hasProjectTeams, isTeamScope, scopeName } from "./scopes.ts";

const REMOTE_KEPT_MS = MINUTE;
const STAYS_HERE =
  'Nobody else can recall it: this Spine has no other users, and no team hub. `spine add team URL` mounts one, or "teamHub" in the config names one that is mounted.';

function namesTeam({ caller, args }: Call): boolean {
  const scopes = [args, ...((args.items ?? []) as JsonObject[])].map(({ scope }) => scope);
  return scopes.some((scope) => typeof scope === "string" && isTeamScope(scopeName(caller, scope)));
}

/** Gives a memory tool the name by which colleagues know the project, and sends the team's part to the team's hub. */
export function teamStage(services: Services, toolRegistry: ToolRegistry): Stage {
  const { db, config, clock, machine } = services.host;
  const remotes = new Map<string, { at: number; name: Promise<string | undefined> | undefined }>();

  async function withRemote(project: Project): Promise<Project> {
    const kept = remotes.get(project.id);
    const known =
      kept && clock.now() - kept.at < REMOTE_KEPT_MS ? kept : { at: clock.now(), name: machine?.gitRemote(project.id) };
    remotes.set(project.id, known);
    return { ...project, remote: await known.name };
  }

  return async (given, next) => {
    const { tool, caller } = given;
    if (tool.upstream || !tool.name.startsWith("memory_")) return next(given);
    // The mounted hub knows the owner by the entry's key, so no other user may borrow it.
    const server = caller.user === OWNER ? config.current().config.teamHub : undefined;
    const shares = namesTeam(given);
    if (!server && !shares && !(caller.project?.folder && hasProjectTeams(db))) return next(given);
    const { project } = caller;
    const named = project && (project.folder ? await withRemote(project) : { ...project, remote: project.id });
    const call = { ...given, caller: { ...caller, project: named } };
    if (server)
      return new (await import("./team-hub.ts")).TeamHubCall(services, toolRegistry, server, call, next).run();
    if (shares && tool.name === "memory_persist" && !caller.token && !hasTokens(db))
      call.report.notices.push(STAYS_HERE);
    return next(call);
  };
}
