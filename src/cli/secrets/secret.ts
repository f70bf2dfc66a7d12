import { CREDENTIAL_TYPES, credentialType } from "../../core/credential-types.ts";
import { SpineError } from "../../core/errors.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import { withHubClient } from "../hub-client/connect.ts";
import { print, printJson, table, warn } from "../output.ts";
import { requireLocal } from "../remote-mode.ts";
import { readValue } from "./read-value.ts";

export interface SecretFlags {
  type?: string;
  target?: string;
  user?: string;
  to?: string;
  json?: boolean;
  yes?: boolean;
}

export async function setSecret(name: string, { type, target, user }: SecretFlags): Promise<void> {
  if (type !== undefined && !credentialType.safeParse(type).success)
    throw new SpineError("validation", `"${type}" is not a type.`, {
      hint: `Use one of: ${CREDENTIAL_TYPES.join(", ")}.`,
    });
  const value = await readValue(`Value of ${name}`);
  const stored = await withHubClient(({ call }) => call("secret_set", { name, value, type, target, user }));
  const uses = [
    user === undefined && `In config.json it is \${secret:${name}}.`,
    stored.target && `A model can lease it as ${stored.credential_type} for "${stored.target}".`,
  ];
  print([`Stored ${name}.`, ...uses.filter(Boolean)].join(" "));
  for (const warning of (stored.warnings ?? []) as string[]) warn(warning);
}

export async function listSecrets({ json, user }: SecretFlags): Promise<void> {
  const listed = await withHubClient(({ call }) => call("secret_list", { user }));
  if (json) return printJson(listed);
  const rows = (listed.secrets as JsonObject[]).map(({ id, name, credential_type: type, ...rest }) => ({
    name,
    type,
    ...rest,
    id,
  }));
  print(rows.length > 0 ? table(rows) : "There are no secrets. `spine secret set NAME` stores one.");
}

export async function getSecret(name: string, { user }: SecretFlags): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new SpineError("denied", "A secret is shown only on a terminal.", {
      hint: "Run this yourself, with no pipe or redirection.",
    });
  }
  print(await withHubClient((port) => port.reveal(name, user)));
}

export async function removeSecret(name: string, { user }: SecretFlags): Promise<void> {
  await withHubClient(({ call }) => call("secret_remove", { name, user }));
  print(`Erased ${name}.`);
}

export async function rotateKey({ to }: SecretFlags): Promise<void> {
  requireLocal("`spine secret rotate-key`", "A hub's key is changed on the hub's own machine.");
  const { withHub } = await import("../hub-client/with-hub.ts");
  return withHub(async ({ hub, call }) => {
    const chosen = (to ?? hub.vault.key()?.place) === "environment";
    const key = chosen ? await readValue("New value of SPINE_VAULT_KEY") : undefined;
    const { place } = await call("secret_rotate_key", { to, key });
    print(
      chosen
        ? "The vault has a new key. Put it in SPINE_VAULT_KEY, and restart whatever runs Spine."
        : `The vault has a new key, in ${place === "file" ? "a file in Spine's home" : "the keychain"}.`,
    );
  });
}

export async function resetVault({ yes }: SecretFlags): Promise<void> {
  if (!yes) {
    throw new SpineError("validation", "This erases every secret and login, and makes encrypted backups unreadable.", {
      hint: "To go ahead, run `spine secret reset --yes`.",
    });
  }
  await withHubClient(({ call }) => call("secret_reset", { confirm: true }));
  print("The vault is empty. The next secret gets a new key.");
}
