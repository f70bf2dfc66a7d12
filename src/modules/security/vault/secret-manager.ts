import { Buffer } from "node:buffer";
import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { tooLarge } from "../../../core/limits.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { Actor } from "../chronicle/chain.ts";
import type { Chronicle } from "../chronicle/index.ts";
import type { UserStore } from "../users/user-store.ts";
import { type Secret, type SecretDetails, secretName } from "./secret.ts";
import { noSuchSecret } from "./secret-resolver.ts";
import type { SecretStore } from "./secret-store.ts";
import type { VaultKeys } from "./vault-keys.ts";

/** The secret tools share these. None of them reads a value, since `spine call` would print it without a terminal. */
export interface VaultParts {
  services: Services;
  keys: VaultKeys;
  store: SecretStore;
  secretManager: SecretManager;
  users: UserStore;
}

export const LONGEST_SECRET_KB = 64;

function check(name: string, value: string): void {
  const problem = secretName.safeParse(name).error?.issues[0]?.message;
  if (problem)
    throw new SpineError("validation", "That is not a name for a secret.", { hint: `For a name, ${problem}.` });
  if (Buffer.byteLength(value) > LONGEST_SECRET_KB * 1024) throw tooLarge("The secret", `${LONGEST_SECRET_KB} KB`);
  if (value.trim() === "") throw new SpineError("validation", "The value is empty.", { hint: "Nothing was stored." });
  if (/[\0\ufffd]/.test(value)) {
    throw new SpineError("validation", "The value is not UTF-8 text.", { hint: "Save it as UTF-8, or as base64." });
  }
}

/** Stores, reveals and removes secrets for a person. Each step goes into the chronicle and events, by name only. */
export class SecretManager {
  constructor(
    private readonly services: Services,
    private readonly store: SecretStore,
    private readonly chronicle: Chronicle,
  ) {}

  async set(
    name: string,
    value: string,
    { user = OWNER, by, ...details }: SecretDetails & { user?: string; by?: Actor } = {},
  ): Promise<Secret> {
    check(name, value);
    const address = { user, kind: "secret", name } as const;
    const replaces = this.store.find(address);
    this.#refuseIfLive(replaces);
    const secret = await this.store.write((put) => this.#noted("stored", put(address, value, details), by));
    if (replaces?.hasValue) this.services.host.db.scrub();
    return secret;
  }

  async reveal(name: string, user = OWNER, by: Actor = { user }): Promise<string> {
    const opened = await this.store.open({ user, kind: "secret", name });
    if (!opened) throw noSuchSecret(this.store, user, name, "not_found");
    this.#noted("revealed", opened.secret, by);
    return opened.value;
  }

  remove(name: string, user: string, by?: Actor): Secret {
    const { db } = this.services.host;
    const removed = db.transaction(() => {
      const secret = this.store.find({ user, kind: "secret", name });
      if (!secret) throw noSuchSecret(this.store, user, name, "not_found");
      this.#refuseIfLive(secret);
      this.store.remove(secret);
      return this.#noted("removed", secret, by);
    });
    db.scrub();
    return removed;
  }

  note(user: string, what: string, data: JsonObject, entity?: string, by?: Actor): void {
    this.chronicle.append({ user, type: `credential.${what}`, entity, data, by });
    this.services.events.publish(`credential.${what}`, { id: entity, ...data }, user);
  }

  /** A token that Spine had minted would go on working, with nothing left to revoke it by. */
  #refuseIfLive(secret: Secret | undefined): void {
    if (!secret?.issuedId || this.store.state(secret) !== "active") return;
    throw new SpineError("conflict", `"${secret.name}" is a token that its issuer still honours.`, {
      hint: `Revoke it first, as its user: \`spine call credential_revoke --id ${secret.id}\`.`,
    });
  }

  #noted(what: string, secret: Secret, by: Actor | undefined): Secret {
    const { user, id, name, type, target } = secret;
    this.note(user, what, { name, credential_type: type, target }, id, by);
    return secret;
  }
}
