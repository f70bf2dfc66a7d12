import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { valueAt } from "../../../core/config/format.ts";
import { PlannedSecrets } from "../../../core/config/planned-secrets.ts";
import {
  commandWords,
  referencesIn,
  replaceReferences,
  vaultReference,
  type Wrapped,
  wrappedArguments,
} from "../../../core/config/wrapped.ts";
import { isObject, type JsonObject, mapStrings } from "../../../lib/json/json.ts";
import { shellWord } from "../../../lib/wording.ts";
import type { Client, ListedServer } from "../../clients/client.ts";
import { same } from "../../clients/documents/config-drafts.ts";
import {
  forwarding,
  LAUNCH_KEYS,
  type Launch,
  launchOf,
  omit,
  pick,
  URL_SETTINGS,
  withLaunch,
  withoutForwarding,
} from "../../clients/entries.ts";
import { pathOf } from "../../clients/index.ts";
import { isTracked } from "../../clients/paths.ts";
import { namedHome, runsSpine, serverLaunchOf, spineEntryOf, wrapsServer } from "../../clients/spine-entry.ts";
import { earlierVersions } from "../plan/backups.ts";
import type { SetupPlan } from "../plan/setup-plan.ts";
import { describeEntry } from "../servers/new-servers.ts";

/** Spine reaches its vault's key through these, which some clients withhold from a server. */
const VAULT_VARIABLES = ["SPINE_VAULT_KEY", "DBUS_SESSION_BUS_ADDRESS"];

/** Codex reaches a URL through these, and gives them to a server only if its entry names them. */
const NETWORK_VARIABLES = [
  ...["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
  "NODE_EXTRA_CA_CERTS",
];

/** What is filled in later, by a client, a shell or Spine, and so is no key. */
const PLACEHOLDER = /\$\{[^{}]*\}|\{\{spine:[^{}]+\}\}|(?<!\w)(?:\$[A-Z_][A-Z\d_]*\b|%[A-Z_][A-Z\d_]+%)/;

/** The settings of a URL's entry that only the client can act on. */
const CLIENT_SIGN_IN = /^(oauth|auth|scopes|headersHelper|bearer_token|env_http_headers|http_headers_helper|target)/;
/** The settings with which a client runs a command in a sandbox, a debugger or on another machine. */
const RUNS_ELSEWHERE = ["sandboxEnabled", "dev", "remote", "experimental_environment", "environment_id"];

/** The launch with a vault reference for each plain-text key. */
export function withReferences(keyring: PlannedSecrets, { format }: Client, name: string, launch: Launch): Launch {
  const masked: string[] = [];
  const placeholders = new RegExp(
    [PLACEHOLDER, format.variables ?? []]
      .flat()
      .map(({ source }) => source)
      .join("|"),
    "g",
  );
  const { command: [command, ...args] = [], ...rest } = launch;
  const entry = mapStrings({ ...rest, command, args }, (text) =>
    text.replace(placeholders, (found) => `\${v${masked.push(found) - 1}}`),
  );
  const guarded = mapStrings(keyring.protect(name, entry), (text) =>
    text.replace(
      /\$\{(?:v(\d+)|secret:([^{}]+))\}/g,
      (_whole, index, secret) => masked[index] ?? vaultReference(secret),
    ),
  );
  return { ...launchOf(guarded), transport: launch.transport };
}

export function reasonNotToTrust(
  plan: SetupPlan,
  client: Client,
  { list }: Pick<ListedServer, "list">,
): string | undefined {
  if (!list.inProject || plan.trusts(client, list.project as string)) return undefined;
  return client.trusts
    ? `${client.title} has not been told to trust ${list.project}`
    : `Spine cannot tell whether you trust ${list.project}; if you do, pass --trust-project`;
}

/** Why a file's entries must be left alone, as a clause. */
export function reasonToLeave(plan: SetupPlan, client: Client, server: Pick<ListedServer, "list">): string | undefined {
  const { file } = server.list;
  return isTracked(file) ? `${file} is tracked by git` : reasonNotToTrust(plan, client, server);
}

/** Why wrapping would break a server, or gain nothing. */
export function reasonToStayDirect(plan: SetupPlan, client: Client, server: ListedServer): string | undefined {
  const { raw, name } = server;
  const launch = launchOf(raw);
  const { command = [], url, headers, env = {} } = launch;
  const [program = ""] = command;
  const filter = client.commandFilter?.(server, plan.place);
  if (!url && !program) return "its entry has no command or URL that Spine understands";
  if (name === "" || name === "--") return "its name cannot stand on a command line";
  if (runsSpine(command, "mcp")) return "it is Spine itself";
  if (filter) return `${filter} admits servers by their command or URL`;
  const elsewhere = RUNS_ELSEWHERE.find((key) => raw[key] && raw[key] !== "local");
  if (elsewhere) return `its setting "${elsewhere}" would apply to Spine in its place`;
  const ownVariable = ["SPINE_URL", "SPINE_TOKEN", "NODE_OPTIONS"].find((key) => env[key]);
  if (ownVariable) return `its variable ${ownVariable} would apply to Spine too`;
  if (/^[^\s\\/]+\s/.test(program) || (isAbsolute(program) && /\s-/.test(program) && !existsSync(program)))
    return "its command is a whole command line, which only the client can split";
  if (!url) return undefined;
  if (Object.keys(raw).some((key) => CLIENT_SIGN_IN.test(key) && raw[key])) return "the client signs in to it";
  const filledIn = client.format.variables && JSON.stringify(headers ?? {}).search(client.format.variables) !== -1;
  if (filledIn) return "the client fills in its headers, which other programs could read on a command line";
  const trial = withReferences(new PlannedSecrets(new Map(), existsSync), client, name, launch);
  return referencesIn(JSON.stringify(trial)).length > 0 ? undefined : "its URL and headers hold no key";
}

/** A wrapped command does its own networking, with the variables that it always had. */
const networkVariables = ({ format }: Client, { command }: Partial<Wrapped>): string[] =>
  format.forwardKey && !command ? NETWORK_VARIABLES : [];

/** Codex would withhold it, and Spine would then keep a chat and its calls that were meant to be left out. */
const historyVariable = ({ format }: Client): string[] => (format.forwardKey ? ["SPINE_HISTORY"] : []);

/** An entry that starts Spine with these arguments. */
export function startingSpine(
  plan: SetupPlan,
  client: Client,
  raw: JsonObject,
  asked: Partial<Wrapped>,
  env: Launch["env"],
): JsonObject {
  // Any of these in the entry would send Spine to another home.
  const misleads = ["HOME", "USERPROFILE", "SPINE_HOME"].some((name) => env?.[name] !== undefined);
  const home = misleads ? plan.home.folder : namedHome(plan.home);
  const command = [...plan.launcher.words, ...wrappedArguments({ ...asked, home } as Wrapped)];
  const entry = withLaunch(client.format, raw, { command, env });
  const usesVault = asked.name === undefined || referencesIn(JSON.stringify(entry)).length > 0;
  const needed = [...(usesVault ? VAULT_VARIABLES : []), ...networkVariables(client, asked)];
  return forwarding(client, entry, [...needed.filter((name) => plan.place.env[name]), ...historyVariable(client)]);
}

/** Puts Spine before a server's command, or brings that up to date. `name` is what Spine calls the server. */
export function wrap(plan: SetupPlan, client: Client, server: ListedServer, name = server.name): void {
  const { raw, list } = server;
  const say = (action: "wrap" | "keep" | "vault" | "note", text: string): void =>
    plan.say(client.title, action, text, server.name);
  const present = spineEntryOf(raw);
  const plain = serverLaunchOf(raw);
  const unbound = plan.unboundIn(plain);
  const launch = withReferences(plan.keyring, client, present?.name ?? name, plain);
  const { command, url, transport, env } = launch;
  const headers = Object.entries(launch.headers ?? {}).map(([header, value]) => `${header}: ${value}`);
  // A server with a working folder of its own could not tell Spine the project.
  const project = present?.project ?? client.projectFor?.(list) ?? (raw.cwd ? list.project : undefined);
  const asked = { name: present?.name ?? name, project, command, url, transport, headers };
  const entry = startingSpine(plan, client, raw, asked, env);

  if (same(entry, raw)) say("keep", `"${server.name}" is wrapped already.`);
  else say("wrap", `"${server.name}" in ${list.file}: ${describeEntry(launch)}`);
  plan.drafts.set(list.file, pathOf(server), entry);
  plan.noteProject(list);
  const words = commandWords(launch);
  for (const secret of plan.unboundIn(launch)) {
    const isNew = !unbound.includes(secret);
    if (!isNew && !plan.before.secrets.has(secret)) {
      say(
        "note",
        `"${server.name}" needs the secret ${secret}. Store it with \`spine secret set ${secret}\`, then run this again.`,
      );
      continue;
    }
    plan.bindings.push({ secret, words });
    if (!isNew) say("vault", `The secret ${secret} may now go to: ${words.map(shellWord).join(" ")}`);
  }
}

/** A server's entry without Spine before its command. Its vault references stay. */
export function unwrapped(client: Client, raw: JsonObject, forwarded = VAULT_VARIABLES): JsonObject {
  const entry = spineEntryOf(raw);
  if (!wrapsServer(entry)) return raw;
  const bare = withLaunch(client.format, raw, serverLaunchOf(raw));
  return withoutForwarding(client, bare, [
    ...forwarded,
    ...networkVariables(client, entry),
    ...historyVariable(client),
  ]);
}

/** Gives a server back to its client alone, with its keys in plain text. It names those that it cannot give. */
export async function unwrap(plan: SetupPlan, client: Client, server: ListedServer, fromConfig = false): Promise<void> {
  const { name, list, raw } = server;
  const earlier = (await earlierVersions(plan, list.file))
    .map(({ value }) => valueAt(value, pathOf(server)))
    .filter((entry): entry is JsonObject => isObject(entry) && !spineEntryOf(entry));
  const added = VAULT_VARIABLES.filter((variable) => !JSON.stringify(earlier).includes(variable));
  const bare = unwrapped(client, raw, added);
  // Anyone may write a reference into a project's file, so only the command that a key was stored for gets it there.
  const withheld = list.inProject && !fromConfig ? plan.unboundIn(launchOf(bare)) : [];
  const entry = mapStrings(bare, (text) =>
    replaceReferences(
      text,
      (secret) => (!withheld.includes(secret) && plan.before.secrets.get(secret)) || vaultReference(secret),
    ),
  );
  // A backup knows the spelling, such as a key that was a number or which word stood for the transport.
  const original = earlier.find((one) => same(launchOf(one), launchOf(entry)));
  plan.drafts.set(
    list.file,
    pathOf(server),
    original ? { ...pick(original, URL_SETTINGS), ...omit(entry, LAUNCH_KEYS), ...pick(original, LAUNCH_KEYS) } : entry,
  );
  for (const secret of new Set(referencesIn(JSON.stringify(entry)))) {
    const why = plan.before.secrets.get(secret) ? "was stored for another command" : "cannot be read from the vault";
    const text = `Enter the key of "${name}" again in ${list.file}, in place of ${vaultReference(secret)}. It ${why}.`;
    plan.say(client.title, "note", text, name);
  }
}
