import { sha256 } from "../../lib/ids.ts";
import type { Host } from "../host/host.ts";
import { variablesNamedIn } from "./expand.ts";
import type { LoadedConfig } from "./load.ts";

const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
/** The variables that change what Spine itself does. */
const OWN_VARIABLES = [
  ...["SPINE_HISTORY", "SPINE_VAULT_KEY", "SPINE_KEY_STORE", "SPINE_DEBUG", "SPINE_FILES_ALLOW", "SPINE_PARENT_HOMES"],
  ...["OP_CONNECT_HOST", "OP_CONNECT_TOKEN", "NODE_EXTRA_CA_CERTS", ...PROXIES],
];
/** Enough to tell the few clients of one machine apart, and too little to give a stored value away. */
const ID_CHARS = 4;

const namesByConfig = new WeakMap<LoadedConfig, string[]>();

/** The values of Spine's own variables, and of those that the config names, as one text to compare. */
export function settingsIn({ config, env }: Pick<Host, "config" | "env">): string {
  const loaded = config.current();
  const names =
    namesByConfig.get(loaded) ?? [...new Set([...OWN_VARIABLES, ...variablesNamedIn(loaded.config)])].sort();
  namesByConfig.set(loaded, names);
  return JSON.stringify(Object.fromEntries(names.map((name) => [name, env[name]])));
}

/** Stored with a run, so that it goes on with the variables that it began with. */
export const settingsId = (host: Host): string => sha256(settingsIn(host)).slice(0, ID_CHARS);
