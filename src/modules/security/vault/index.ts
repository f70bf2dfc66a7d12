// The vault stores secrets encrypted, and resolves the config's references to them and to 1Password.

import { Buffer } from "node:buffer";
import { OWNER } from "../../../core/caller.ts";
import type { SecretSource } from "../../../core/config/expand.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Feature, Services } from "../../../core/feature.ts";
import type { Redactor } from "../../../core/redaction/redactor.ts";
import { type Cancel, every, HOUR, SECOND } from "../../../lib/clock.ts";
import { isObject, type JsonObject, objectIn } from "../../../lib/json/json.ts";
import { noteHidden } from "../../../pipeline/redact.ts";
import type { Call, Stage } from "../../../pipeline/stage.ts";
import type { Chronicle } from "../chronicle/index.ts";
import { secretList } from "../tools/secret-list.ts";
import { secretRemove } from "../tools/secret-remove.ts";
import { secretReset } from "../tools/secret-reset.ts";
import { secretRotateKey } from "../tools/secret-rotate-key.ts";
import { secretSet } from "../tools/secret-set.ts";
import type { UserStore } from "../users/user-store.ts";
import { Cipher, randomKeyText } from "./cipher.ts";
import type { OnePasswordCache } from "./one-password.ts";
import type { Address } from "./secret.ts";
import { SecretBindings } from "./secret-bindings.ts";
import { SecretManager } from "./secret-manager.ts";
import { SecretResolver } from "./secret-resolver.ts";
import { SecretStore } from "./secret-store.ts";
import { type KeyRecord, VaultKeys } from "./vault-keys.ts";

const FORMAT = "spine-sealed-1:";
// Sealed text lives outside the database, so it has a key of its own in the vault, which outlasts rotations.
const SEALING_KEY: Address = { user: OWNER, kind: "internal", name: "sealing key" };

async function cipherOf(store: SecretStore): Promise<Cipher | undefined> {
  const key = await store.open(SEALING_KEY);
  return key && new Cipher(key.secret.id, key.value);
}

async function seal(store: SecretStore, text: string): Promise<string> {
  await store.write((put) => store.find(SEALING_KEY) ?? put(SEALING_KEY, randomKeyText()));
  const cipher = await cipherOf(store);
  if (!cipher) throw new SpineError("conflict", "The vault was reset meanwhile.");
  return FORMAT + Buffer.from(cipher.encrypt(text, FORMAT)).toString("base64");
}

async function unseal(store: SecretStore, sealed: string): Promise<string> {
  const text = (await cipherOf(store))?.decrypt(Buffer.from(sealed.trim().slice(FORMAT.length), "base64"), FORMAT);
  if (text !== undefined) return text;
  throw new SpineError("conflict", "This was not encrypted by this vault, or has been changed since.", {
    hint: "Use the SPINE_HOME that made it.",
  });
}

interface VaultPorts {
  chronicle: Chronicle;
  /** Restarts the servers of this process whose entry holds the reference. */
  changed(reference: string, user?: string): void;
  users: UserStore;
}

export interface VaultFeature extends Feature, SecretSource {
  /** Every call passes here first, so that the redactor knows the vault's values. */
  stage: Stage;
  /** Teaches the redactor the vault's values, for code that shows or stores text outside a call. It never fails. */
  catchUp(): Promise<void> | undefined;
  store: SecretStore;
  bindings: SecretBindings;
  /** Stores or replaces a secret, by default the owner's, which `${secret:NAME}` then refers to. */
  set: SecretManager["set"];
  /** Returns a value, which only a person may see. The chronicle notes that it was read. */
  reveal: SecretManager["reveal"];
  /** Encrypts text that is kept outside the database. It stays readable after the key is rotated. */
  seal(text: string): Promise<string>;
  unseal(sealed: string): Promise<string>;
  /** Clears up after a change of key that was killed. */
  removeUnusedKeys(): Promise<void>;
  /** Absent until the first secret is stored. */
  key(): Pick<KeyRecord, "place" | "madeAt"> | undefined;
}

export function createVault(services: Services, { chronicle, changed, users }: VaultPorts): VaultFeature {
  const { host, redactor } = services;
  const keys = new VaultKeys(host);
  const store = new SecretStore(services, keys);
  const secretManager = new SecretManager(services, store, chronicle);
  const resolver = new SecretResolver(services, store, changed);
  const catchUp = (): Promise<void> | undefined => resolver.catchUp();
  const parts = { services, keys, store, secretManager, users };
  const running: Cancel[] = [];
  let onePassword: Promise<OnePasswordCache> | undefined;
  if (host.env.SPINE_VAULT_KEY) redactor.learn(host.env.SPINE_VAULT_KEY);

  return {
    tools: [secretSet, secretList, secretRotateKey, secretRemove, secretReset].map((tool) => tool(parts)),
    jobs: [{ name: "remove-retired-keys", everyMs: HOUR, run: () => keys.removeUnused() }],
    stage: vaultStage(redactor, catchUp),
    catchUp,
    store,
    bindings: new SecretBindings(host.db),
    set: (...args) => secretManager.set(...args),
    reveal: (...args) => secretManager.reveal(...args),
    seal: (text) => seal(store, text),
    unseal: (sealed) => unseal(store, sealed),
    removeUnusedKeys: () => keys.removeUnused(),
    key: () => keys.record(),
    async resolve(reference, user) {
      if (!reference.startsWith("op://")) return resolver.resolve(reference, user);
      onePassword ??= import("./one-password.ts").then(
        ({ OnePasswordCache }) => new OnePasswordCache(services, resolver, changed),
      );
      return (await onePassword).resolve(reference);
    },
    start() {
      running.push(
        host.clock.after(0, catchUp),
        every(host.clock, SECOND, catchUp),
        every(host.clock, 10 * SECOND, async () => (await onePassword)?.renew()),
      );
    },
    close() {
      for (const cancel of running) cancel();
    },
  };
}

const TAKEN_OUT = 'Note: the arguments held a secret, which Spine replaced with "[redacted]" before using them.';

/** Built-ins store what they are given, so a secret is taken out first. A file sent as base64 stays byte for byte. */
function withoutSecrets({ tool, args, caller, report }: Call, redactor: Redactor): JsonObject {
  const clean = tool.upstream || tool.admin || tool.indirect ? args : redactor.of(caller.user).known(args);
  if (clean === args) return args;
  const properties = Object.entries(objectIn(tool.inputSchema.properties));
  const files = properties.filter(([name, schema]) => name in args && isObject(schema) && schema.contentEncoding);
  const used = { ...clean, ...Object.fromEntries(files.map(([name]) => [name, args[name]])) };
  if (Object.keys(used).some((name) => used[name] !== args[name])) report.notices.push(TAKEN_OUT);
  return used;
}

/** Keeps secrets out of what built-ins are given, and Spine's placeholders out of what servers are given. */
export function vaultStage(redactor: Redactor, catchUp: () => Promise<void> | undefined): Stage {
  return async (call, next) => {
    const { tool, caller, report } = call;
    await catchUp();
    if (tool.upstream) redactor.marks.refuseIn(call.args);
    call.args = withoutSecrets(call, redactor);
    const given = await next(call);
    const cached = report.cache && report.cache !== "miss";
    // A cached result may be older than a secret in it.
    const result = cached ? redactor.of(caller.user, tool.upstream?.server).marked(given) : given;
    // The cache and Spine's own tools repeat results that were redacted earlier.
    if (result !== given || ((cached || !tool.upstream) && redactor.marks.hasPlaceholder(result))) noteHidden(report);
    return result;
  };
}
