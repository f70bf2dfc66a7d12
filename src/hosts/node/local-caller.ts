import { type Caller, COMMAND_LINE, OWNER, PLATFORMS, type Platform } from "../../core/caller.ts";
import { SpineError } from "../../core/errors.ts";
import { findProject } from "./projects/project.ts";

function namedPlatform({ SPINE_PLATFORM }: NodeJS.ProcessEnv): Platform | undefined {
  if (!SPINE_PLATFORM) return undefined;
  const platform = PLATFORMS.find((known) => known === SPINE_PLATFORM.trim().toLowerCase());
  if (platform) return platform;
  throw new SpineError("validation", `SPINE_PLATFORM is "${SPINE_PLATFORM}".`, {
    hint: `Use one of: ${PLATFORMS.join(", ")}.`,
  });
}

function locate(env: NodeJS.ProcessEnv, cwd?: string): Pick<Caller, "user" | "platform" | "project" | "timeZone"> {
  const named = namedPlatform(env);
  const project = named === "desktop" ? undefined : findProject(env, cwd);
  const platform = named ?? (project ? "code" : "desktop");
  const zone = env.TZ ? { timeZone: env.TZ.replace(/^:/, "") } : {};
  return { user: OWNER, platform, project: platform === "web" ? project && { id: project.id } : project, ...zone };
}

/** The client at the other end of stdio. Its name is filled in when it gives one. */
export function stdioCaller(env: NodeJS.ProcessEnv, instance: string, cwd?: string): Caller {
  return {
    ...locate(env, cwd),
    client: "unknown",
    connection: `stdio:${instance}`,
    stateless: false,
    access: "call",
    person: false,
  };
}

/** The person at the command line. Their commands in one folder share a session. */
export function commandLineCaller(env: NodeJS.ProcessEnv, cwd?: string): Caller {
  const place = locate(env, cwd);
  const connection = `cli:${place.project?.folder ?? ""}`;
  return { ...place, client: COMMAND_LINE, connection, stateless: true, access: "admin", person: true };
}
