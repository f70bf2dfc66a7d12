import { type Caller, OWNER } from "../../../core/caller.ts";
import { allEntries, userSecretsIn } from "../../../core/config/user-secrets.ts";
import { hasServer } from "../../../core/group-access.ts";
import type { Host } from "../../../core/host/host.ts";
import { groupBy } from "../../../lib/group-by.ts";
import type { Secret } from "./secret.ts";

/** The secrets that the caller's servers take from each user, with the names of those servers. */
export function wantedSecrets({ config }: Host, caller: Caller): { name: string; servers: string[] }[] {
  const uses = allEntries(config.current().config)
    .filter(([server, entry]) => !entry.disabled && hasServer(caller, server))
    .flatMap(([server, entry]) => userSecretsIn(entry).map((name) => ({ name, server })));
  return [...groupBy(uses, ({ name }) => name)].map(([name, all]) => ({
    name,
    servers: [...new Set(all.map(({ server }) => server))],
  }));
}

/** Says so when a member's secret will reach no server, which would otherwise go on with the owner's key unnoticed. */
export function unusedWarning({ config }: Host, { user, name, target }: Secret): string | undefined {
  const entries = allEntries(config.current().config);
  if (user === OWNER || target !== null || userSecretsIn(entries).includes(name)) return undefined;
  const [server] = entries.find(([, entry]) => JSON.stringify(entry).includes(`\${secret:${name}}`)) ?? [];
  return server === undefined
    ? `No server uses it until the owner writes \${user-secret:${name}} in an entry.`
    : `"${server}" still uses the owner's key for everyone. For each user's own, its entry needs \${user-secret:${name}} in place of \${secret:${name}}.`;
}
