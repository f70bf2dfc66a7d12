// A key that is typed over a reference takes the place of that secret, so that the old key does not stay in the vault.

import { type Caller, OWNER } from "../../../core/caller.ts";
import { isObject, type JsonObject } from "../../../lib/json/json.ts";
import type { AdminParts } from "../parts.ts";
import { secretsIn } from "../secret-uses.ts";

/** Each secret that a value refers to, with its place. An argument's place is the one before it, such as its flag. */
function placesIn(value: unknown, path = ""): [name: string, place: string][] {
  if (Array.isArray(value)) return value.flatMap((item, at) => placesIn(item, `${path} ${value[at - 1] ?? ""}`));
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => placesIn(item, `${path} ${key}`));
  return secretsIn(value, OWNER).map((name, at) => [name, `${path} ${at}`]);
}

/** Whether anything would still use this secret under the edited config. */
function isNeeded({ vault, servers }: AdminParts, caller: Caller, { server, config }: Edit, name: string): boolean {
  const wrapped = servers.wrappedAnywhere(caller).map(({ target }) => target);
  const { target, issuedId } = vault.store.find({ user: OWNER, kind: "secret", name }) ?? {};
  const isLent = Boolean(issuedId) || (target ?? server) !== server;
  return isLent || vault.bindings.hasAny(name) || secretsIn([config, wrapped], OWNER).includes(name);
}

interface Edit {
  server: string;
  before: JsonObject;
  /** The entry, and the whole config, with each new key under a name of its own. */
  after: JsonObject;
  config: unknown;
}

const withoutCount = (name: string): string => name.replace(/-\d+$/, "");

/** For each new key that has one, the name of the secret that it replaces. */
export function replacedSecrets(parts: AdminParts, caller: Caller, edit: Edit, added: string[]): Map<string, string> {
  const unused = new Map(placesIn(edit.before).filter(([name]) => !isNeeded(parts, caller, edit, name)));
  const places = new Map(placesIn(edit.after));
  const replaced = new Map<string, string>();
  const pair = (fits: (fresh: string, old: string) => boolean): void => {
    for (const fresh of added.filter((name) => !replaced.has(name))) {
      const old = [...unused.keys()].find((name) => fits(fresh, name));
      if (old !== undefined && unused.delete(old)) replaced.set(fresh, old);
    }
  };
  // A name that Spine chose tells the key's variable, flag or parameter, wherever that has moved.
  pair((fresh, old) => withoutCount(fresh) === withoutCount(old));
  pair((fresh, old) => places.get(fresh) === unused.get(old));
  return replaced;
}
