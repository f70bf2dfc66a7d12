import type { Services } from "../../../core/feature.ts";
import { acquireLock } from "../../../db/locks.ts";
import { MINUTE, sleep } from "../../../lib/clock.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { Actor } from "../chronicle/chain.ts";
import type { Chronicle } from "../chronicle/index.ts";
import type { Address, Secret } from "../vault/secret.ts";
import type { SecretStore } from "../vault/secret-store.ts";
import { type Account, addressOf, type Login, loginNeeded, serverOf } from "./login.ts";

const LOCK_MS = MINUTE;
const POLL_MS = 50;

export interface OpenedLogin {
  row: Secret;
  login: Login;
}

/** Keeps logins in the vault. An issuer may accept a refresh token only once, so all processes share one refresh. */
export class LoginStore {
  /** Decrypted logins are cached by row, until the row's revision changes. */
  readonly #opened = new Map<string, OpenedLogin>();
  readonly #renewing = new Map<string, Promise<OpenedLogin>>();
  readonly wanted: RequestedScopeStore;

  constructor(
    private readonly services: Services,
    private readonly store: SecretStore,
    private readonly chronicle: Chronicle,
  ) {
    this.wanted = new RequestedScopeStore(store);
  }

  /** Asks the database each time, so a login made by any process holds from the next request. */
  async current(address: Address): Promise<OpenedLogin | undefined> {
    const row = this.store.find(address);
    if (!row) return undefined;
    const known = this.#opened.get(row.id);
    if (known?.row.revision === row.revision) return known;
    const opened = await this.store.open(address);
    if (!opened) return undefined;
    const held = { row: opened.secret, login: JSON.parse(opened.value) };
    this.#opened.set(row.id, held);
    return held;
  }

  async save(account: Account, login: Login, by?: Actor): Promise<void> {
    await this.store.write((put) => this.#note("created", put(addressOf(account), JSON.stringify(login)), by));
  }

  /** Returns the login that replaces `stale`, whichever process refreshes it. */
  renew(account: Account, stale: OpenedLogin): Promise<OpenedLogin> {
    const key = `${stale.row.id} ${stale.row.revision}`;
    const renewing =
      this.#renewing.get(key) ?? this.#renewUnderLock(account, stale).finally(() => this.#renewing.delete(key));
    this.#renewing.set(key, renewing);
    return renewing;
  }

  remove(row: Secret, by?: Actor): void {
    const { db } = this.services.host;
    db.transaction(() => {
      this.store.remove(row);
      this.wanted.forget(row);
      this.#note("removed", row, by);
    });
    this.#opened.delete(row.id);
    db.scrub();
  }

  /** Waits for refreshes, since a process that ended during one would lose the only valid token. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#renewing.values());
  }

  async #renewUnderLock(account: Account, stale: OpenedLogin): Promise<OpenedLogin> {
    const { host } = this.services;
    for (;;) {
      const lock = acquireLock(host, `login:${stale.row.id}`, LOCK_MS);
      try {
        const held = await this.current(stale.row);
        if (!held || held.row.revokedAt !== null) throw loginNeeded(account, "Its login has ended.");
        if (held.row.revision !== stale.row.revision) return held;
        if (lock) await this.#refresh(account, held);
        else await sleep(host.clock, POLL_MS);
      } finally {
        lock?.release();
      }
    }
  }

  /** Either changes the row or throws. */
  async #refresh(account: Account, { row, login }: OpenedLogin): Promise<void> {
    const { refresh_token } = login.tokens;
    if (!refresh_token) throw loginNeeded(account, "Its login has expired.");
    const { refreshGrant } = await import("./grants.ts");
    const outcome = await refreshGrant(this.services.host, login, refresh_token);
    await this.store.write((put) => {
      // The row is checked, not the lock, because tokens that arrive after the machine slept may be the only valid
      // ones.
      const now = this.store.find(row);
      if (now?.id !== row.id || now.updatedAt !== row.updatedAt) return;
      if (!("ended" in outcome)) return void put(row, JSON.stringify(outcome));
      this.store.revoke(row);
      this.#note("ended", row, undefined, { answer: outcome.ended });
    });
  }

  #note(what: string, row: Secret, by?: Actor, more?: JsonObject): void {
    const type = `login.${what}`;
    const data = { server: serverOf(row), ...more };
    this.chronicle.append({ user: row.user, type, entity: row.id, data, by });
    this.services.events.publish(type, data, row.user);
  }
}

/** Scopes have a row of their own, because only a refresh may replace the login's row. */
const scopesAddressOf = ({ user, name }: Address): Address => ({ user, kind: "internal", name: `scopes/${name}` });

export function scopeUnion(...lists: (string | undefined)[]): string {
  return [...new Set(lists.flatMap((list) => list?.match(/\S+/g) ?? []))].join(" ");
}

/** Stores the scopes that the next sign-in must ask for: those of the login, and those that the server missed. */
export class RequestedScopeStore {
  constructor(private readonly store: SecretStore) {}

  async of(login: Address): Promise<string | undefined> {
    const opened = await this.store.open(scopesAddressOf(login));
    return opened && JSON.parse(opened.value).scope;
  }

  async add(login: Address, ...lists: (string | undefined)[]): Promise<void> {
    const before = await this.of(login);
    const scope = scopeUnion(before, ...lists);
    if (scope !== before) await this.store.write((put) => put(scopesAddressOf(login), JSON.stringify({ scope })));
  }

  forget(login: Address): void {
    const row = this.store.find(scopesAddressOf(login));
    if (row) this.store.remove(row);
  }
}
