import { type JsonObject, mapStrings } from "../../lib/json/json.ts";
import { OWNER } from "../caller.ts";
import { SpineError } from "../errors.ts";
import { escapeText } from "./expand.ts";
import { type Exists, replaceKeys } from "./plain-keys.ts";

/** The owner's secrets by name. One that is not in use, or cannot be read, has no value. */
export type Secrets = ReadonlyMap<string, string | undefined>;

type Address = { user: string; kind: "secret"; name: string };

/** What `PlannedSecrets` needs of the vault. */
interface KeyVault<Secret extends { name: string }> {
  store: {
    learnSince(version: number): Promise<unknown>;
    list(user: string): Secret[];
    state(secret: Secret): string;
    open(address: Address): Promise<{ value: string } | undefined>;
    find(address: Address): Secret | undefined;
  };
  set(name: string, value: string): Promise<unknown>;
}

const addressOf = (name: string): Address => ({ user: OWNER, kind: "secret", name });

const LONGEST_NAME = 180;

export async function readSecrets<Secret extends { name: string }>({ store }: KeyVault<Secret>): Promise<Secrets> {
  const secrets = new Map<string, string | undefined>();
  // A locked keychain may put up a dialog at every attempt.
  const readable = await store.learnSince(0).then(Boolean, () => false);
  for (const secret of store.list(OWNER)) {
    const usable = readable && store.state(secret) === "active";
    secrets.set(
      secret.name,
      usable ? (await store.open(addressOf(secret.name)).catch(() => undefined))?.value : undefined,
    );
  }
  return secrets;
}

/** The vault as a plan would leave it. */
export class PlannedSecrets {
  readonly #secrets: Map<string, string | undefined>;
  /** The keys that the plan adds. */
  readonly added = new Map<string, string>();

  constructor(
    secrets: Secrets,
    private readonly exists: Exists,
  ) {
    this.#secrets = new Map(secrets);
  }

  /** The entry with a reference for each plain-text key. */
  protect(server: string, entry: JsonObject): JsonObject {
    return replaceKeys(entry, (key, label) => this.keep(server, label, key), this.exists);
  }

  /** Plans to store a key, and gives the reference to it. A name is used again only for the same value. */
  keep(server: string, label: string, key: string): string {
    const base = `${server}-${label}`
      .replace(/[^\w.-]+/g, "_")
      .replace(/^\W/, "_")
      .slice(0, LONGEST_NAME);
    let name = base;
    for (let count = 2; this.#secrets.has(name) && this.#secrets.get(name) !== key; count++) name = `${base}-${count}`;
    if (!this.#secrets.has(name)) this.added.set(name, key);
    this.#secrets.set(name, key);
    return `\${secret:${name}}`;
  }

  /** The value with today's keys in place of their references. */
  reveal<T>(value: T): T {
    return mapStrings(value, (text) =>
      text.replace(/\$\{secret:([^{}]+)\}/g, (whole, name: string, offset: number) => {
        const key = this.#secrets.get(name.trim());
        return key === undefined ? whole : escapeText(key, { atStart: offset === 0 });
      }),
    );
  }

  /** Whether a file's text holds one of the keys. */
  isIn(text: string): boolean {
    const spellings = (key: string): string[] => [key, JSON.stringify(key).slice(1, -1)];
    return [...this.#secrets.values()].some((key) => key && spellings(key).some((one) => text.includes(one)));
  }

  async store<Secret extends { name: string }>(vault: KeyVault<Secret>): Promise<void> {
    for (const [name, key] of this.added) {
      if (vault.store.find(addressOf(name))) {
        throw new SpineError("conflict", `A secret "${name}" has just been stored.`, {
          hint: "Try it again.",
        });
      }
      await vault.set(name, key);
    }
  }
}
