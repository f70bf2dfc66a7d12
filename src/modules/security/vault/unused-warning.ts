import { OWNER } from "../../../core/caller.ts";
import { allEntries } from "../../../core/config/projects.ts";
import { userSecretsIn } from "../../../core/config/user-secrets.ts";
import type { Host } from "../../../core/host/host.ts";
import type { Secret } from "./secret.ts";

/** Says so when a member's secret will reach no server, which would otherwise go on with the owner's key unnoticed. */
export function unusedWarning({ config }: Host, { user, name, target }: Secret): string | undefined {
  const entries = allEntries(config.current().config);
  if (user === OWNER || target !== null || userSecretsIn(entries).includes(name)) return undefined;
  const server = entries.find(({ entry }) => JSON.stringify(entry).includes(`\${secret:${name}}`))?.name;
  return server === undefined
    ? `No server uses it until the owner writes \${user-secret:${name}} in an entry.`
    : `"${server}" still uses the owner's key for everyone. For each user's own, its entry needs \${user-secret:${name}} in place of \${secret:${name}}.`;
}
