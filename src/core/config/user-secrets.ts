import { SpineError } from "../errors.ts";
import type { ServerEntry } from "./schema.ts";

const USER_SECRET = /\$\{user-secret:([^{}"]+)\}/g;

export const isUserSecret = (reference: string): boolean => reference.startsWith("${user-secret:");

/** The names in the `${user-secret:NAME}` references of a config value. */
export function userSecretsIn(value: unknown): string[] {
  return [...(JSON.stringify(value) ?? "").matchAll(USER_SECRET)].map(([, name = ""]) => name.trim());
}

/**
 * Any user chooses the value of their own secret. It must not choose what the hub runs or where the owner's keys go,
 * and must not reach a copy of the server that others use.
 */
export function checkUserSecrets(entry: ServerEntry): void {
  const { shared, url, env, headers, auth, oauth: _oauth, ...rest } = entry;
  const site = url?.replace(/^(https?:\/\/[^/?]+)[/?].*/is, "$1");
  const [misplaced] = userSecretsIn([site, rest]);
  if (misplaced !== undefined) {
    throw new SpineError(
      "not_configured",
      `\${user-secret:${misplaced}} would let any user choose what is run or reached.`,
      {
        hint: 'Put it in "env", "headers" or "auth", or in the path or query of "url".',
      },
    );
  }
  const [name] = userSecretsIn([url, env, headers, auth]);
  if (shared && name !== undefined) {
    throw new SpineError(
      "not_configured",
      `It is shared, so everyone would use one person's \${user-secret:${name}}.`,
      {
        hint: 'Take "shared" out of its entry, or use ${secret:NAME}.',
      },
    );
  }
}
