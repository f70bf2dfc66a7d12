import * as z from "zod";
import { loadConfig } from "../../core/config/load.ts";
import type { Config, ServerEntry } from "../../core/config/schema.ts";
import { canonicalJson } from "../../lib/json/json.ts";
import { type Slot, slot } from "./parts.ts";

export const configChanges = z.object({
  losses: z.array(z.string()).describe("What the new text does away with, in words for a person"),
  changed_servers: z.array(slot).describe("Those that are new or reached in another way, and so worth a test"),
});

export type ConfigChanges = z.output<typeof configChanges>;

type Scope = Pick<Config, "mcpServers" | "policy">;

const scopesOf = (config: Config): [project: string | undefined, scope: Scope][] => [
  [undefined, config],
  ...Object.entries(config.projects),
];

function launchOf({ disabled, type, command, args, env, cwd, url, headers, openapi, auth }: ServerEntry = {}): string {
  const launch = { type, command, args, env, cwd, url, headers, openapi, auth };
  return disabled || !(command || url || openapi) ? "" : canonicalJson(launch);
}

const isEmpty = (text: string): boolean => /^\s*(\{\s*\})?\s*$/.test(text);

export function changesBetween(before: string, after: string): ConfigChanges {
  const [old, next] = [loadConfig(before), loadConfig(after)];
  const [was, is] = [new Map(scopesOf(old.config)), new Map(scopesOf(next.config))];
  const losses = [...was].flatMap(([project, { mcpServers, policy }]) => {
    const kept = is.get(project);
    const where = project === undefined ? "" : ` of ${project}`;
    const servers = Object.keys(mcpServers).filter((name) => !Object.hasOwn(kept?.mcpServers ?? {}, name));
    const rules = Object.entries(policy).filter(([pattern, rule]) => rule !== "allow" && !kept?.policy[pattern]);
    return [
      ...servers.map((name) => `The server "${name}"${where}`),
      ...rules.map(([pattern, rule]) => `The rule "${pattern}": "${rule}"${where}`),
    ];
  });
  const changed_servers = [...is].flatMap(([project, { mcpServers }]): Slot[] =>
    Object.entries(mcpServers)
      .filter(([name, entry]) => !["", launchOf(was.get(project)?.mcpServers[name])].includes(launchOf(entry)))
      .map(([name]) => ({ name, project })),
  );
  if (isEmpty(after) && !isEmpty(before)) losses.push("Every setting and comment");
  return { losses, changed_servers };
}
