import { OWNER } from "../../../core/caller.ts";
import { isUserSecret } from "../../../core/config/user-secrets.ts";
import { messageOf, SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { MINUTE } from "../../../lib/clock.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import type { Address, Secret } from "./secret.ts";
import type { SecretStore } from "./secret-store.ts";

// A locked keychain may put up a dialog at every attempt.
const RETRY_KEY_AFTER = MINUTE;

export function noSuchSecret(
  store: SecretStore,
  user: string,
  name: string,
  type: "not_found" | "not_configured",
): SpineError {
  const names = store.list(user).map((secret) => secret.name);
  return new SpineError(type, `The vault has no secret "${name}".${didYouMean(name, names)}`, {
    hint:
      type === "not_found"
        ? "`spine secret list` shows them."
        : `The user can store it with \`spine secret set ${name}\`.`,
  });
}

function noOwnSecret(name: string, state = "missing"): SpineError {
  return new SpineError("not_configured", `It needs your own secret "${name}", which is ${state}.`, {
    hint: `The user can store it on the Secrets page of the hub's dashboard, or with \`spine secret set ${name}\`.`,
  });
}

/** Is told of a reference whose value has changed, and of whose it is if each user has their own. */
export type SecretChanged = (reference: string, user: string | undefined) => void;

/** Gives a reference to a secret its value, and keeps this process in step with what any process does to the vault. */
export class SecretResolver {
  readonly #services: Services;
  readonly #store: SecretStore;
  readonly #changed: SecretChanged;
  /** Maps each user and reference to the secret as it was when this process last resolved it. */
  readonly #asked = new Map<string, { reference: string; address: Address; secret: Secret | undefined }>();
  #compared = 0;
  #learnt = 0;
  #lockedUntil = 0;

  constructor(services: Services, store: SecretStore, changed: SecretChanged) {
    this.#services = services;
    this.#store = store;
    this.#changed = changed;
  }

  /** The config is the owner's, so `${secret:NAME}` is the owner's secret. `${user-secret:NAME}` is only ever this user's. */
  async resolve(reference: string, caller?: string): Promise<string> {
    const name = reference.slice(reference.indexOf(":") + 1, -1).trim();
    const own = isUserSecret(reference);
    const user = own ? caller : OWNER;
    if (user === undefined) {
      throw new SpineError("not_configured", `${reference} works only in the entry of a server that is not shared.`, {
        hint: `Write \${secret:${name}}, which is the owner's.`,
      });
    }
    const address: Address = { user, kind: "secret", name };
    await this.catchUp();
    this.#asked.set(`${user} ${reference}`, { reference, address, secret: this.#active(address) });
    const opened = await this.#store.open(address);
    if (!opened) throw own ? noOwnSecret(name) : noSuchSecret(this.#store, OWNER, name, "not_configured");
    const state = this.#store.state(opened.secret);
    if (own && state !== "active") throw noOwnSecret(name, state);
    if (state !== "active") {
      throw new SpineError("not_configured", `The secret "${name}" is ${state}.`, {
        hint: `The user can store a new value with \`spine secret set ${name}\`.`,
      });
    }
    try {
      this.#store.noteUse(opened.secret);
    } catch {
      // A full disk must not keep a server from starting.
    }
    return opened.value;
  }

  /**
   * Teaches the redactor new values and reports changed ones. It costs one read if nothing changed, and never fails.
   */
  catchUp(): Promise<void> | undefined {
    try {
      const version = this.#store.version();
      const now = this.#services.host.clock.now();
      this.#reportChanges(version, now);
      return version === this.#learnt || now < this.#lockedUntil ? undefined : this.#learn(version);
    } catch {
      // Calls go on while the database cannot be read, and their history says so.
      return undefined;
    }
  }

  #reportChanges(version: number, now: number): void {
    for (const [key, { reference, address, secret }] of this.#asked) {
      if (version === this.#compared && now < (secret?.expiresAt ?? Number.POSITIVE_INFINITY)) continue;
      if (this.#active(address)?.revision === secret?.revision) continue;
      this.#asked.delete(key);
      this.#changed(reference, isUserSecret(reference) ? address.user : undefined);
    }
    if (version !== this.#compared) this.#lockedUntil = 0;
    this.#compared = version;
  }

  async #learn(version: number): Promise<void> {
    const { clock, log } = this.#services.host;
    try {
      await this.#store.learnSince(this.#learnt);
      this.#learnt = Math.max(this.#learnt, version);
    } catch (error) {
      // Without the key no server gets a secret either, so calls that need none can go on.
      if (this.#lockedUntil === 0) log("warn", "The vault is locked", { error: messageOf(error) });
      this.#lockedUntil = clock.now() + RETRY_KEY_AFTER;
    }
  }

  #active(address: Address): Secret | undefined {
    const secret = this.#store.find(address);
    return secret && this.#store.state(secret) === "active" ? secret : undefined;
  }
}
