import { mayUseServer } from "../../core/access.ts";
import { type Caller, OWNER } from "../../core/caller.ts";
import type { Config } from "../../core/config/schema.ts";
import { hasServer } from "../../core/group-access.ts";
import { didYouMean } from "../../lib/nearest.ts";
import type { AdminParts } from "./parts.ts";

const REFERENCE = /\$\{(user-)?secret:([^{}]+)\}/g;

export interface SecretUse {
  name: string;
  stored: boolean;
  servers: string[];
  settings: string[];
  given_to_client: boolean;
  warning?: string;
}

/** The names of this user's secrets in a value. `${secret:NAME}` is always the owner's. */
export function secretsIn(value: unknown, user: string): string[] {
  const references = [...JSON.stringify(value ?? null).matchAll(REFERENCE)];
  return references.flatMap(([, perUser, name = ""]) => (perUser || user === OWNER ? [name.trim()] : []));
}

/** The servers that this person can use, each with what its entry holds. */
function serversOf({ servers }: AdminParts, caller: Caller, config: Config): [string, unknown][] {
  const scopes = [config, ...Object.values(caller.user === OWNER ? config.projects : {})];
  const wrapped = servers.wrappedAnywhere(caller).map(({ name, target }): [string, unknown] => [name, target]);
  const entries = scopes.flatMap(({ mcpServers }) => Object.entries(mcpServers));
  // A member whose groups have only some of a server's tools needs its key all the same.
  const byToken = { ...caller, granted: undefined };
  return [...entries, ...wrapped].filter(([name]) => hasServer(caller, name) && mayUseServer(byToken, name));
}

/** For each secret of the caller's, and each that the config needs of them: what would fail without it. */
export function secretUses(parts: AdminParts, caller: Caller): SecretUse[] {
  const { config } = parts.host.config.current();
  const { mcpServers: _servers, projects: _projects, ...others } = config;
  const refersTo = (value: unknown): string[] => secretsIn(value, caller.user);
  const servers = serversOf(parts, caller, config).map(([name, entry]) => ({ name, needs: refersTo(entry) }));
  const settings = Object.entries(others).map(([name, value]) => ({ name, needs: refersTo(value) }));
  const stored = new Map(parts.vault.store.list(caller.user).map((secret) => [secret.name, secret]));
  const needed = [...servers, ...settings].flatMap(({ needs }) => needs);
  const known = servers.map(({ name }) => name);
  return [...new Set([...stored.keys(), ...needed])].map((secret) => {
    const users = (all: typeof servers): string[] => [
      ...new Set(all.filter(({ needs }) => needs.includes(secret)).map(({ name }) => name)),
    ];
    // The target of a token that Spine had minted is a name at its issuer.
    const { target, issuedId } = stored.get(secret) ?? {};
    const warning =
      target && !issuedId && !known.includes(target)
        ? `No server is named "${target}", so it cannot be lent.${didYouMean(target, known)}`
        : undefined;
    return {
      name: secret,
      stored: stored.has(secret),
      servers: users(servers),
      settings: users(settings),
      given_to_client: caller.user === OWNER && parts.vault.bindings.hasAny(secret),
      warning,
    };
  });
}
