// The places that a sandbox keeps from its server. A test holds the clients' lists to what cli/clients knows.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Environment } from "../../core/host/machine.ts";
import { readText } from "../../hosts/node/files/files.ts";
import { settingsFolder } from "../../hosts/node/settings-folder.ts";

interface ClientPlaces {
  /** Its own settings and chats. A path starts in the user's home, or with `settings/` or `data/` in those folders. */
  own: string[];
  /** Where a project can give it servers, hooks or variables. */
  inProject: string[];
}

const CLIENTS: ClientPlaces[] = [
  { own: [".claude", ".claude.json", ".claude.json.backup", "settings/Claude"], inProject: [".claude"] },
  { own: [".codex"], inProject: [".codex"] },
  { own: [".gemini"], inProject: [".gemini"] },
  { own: [".cursor", "settings/Cursor"], inProject: [".cursor"] },
  {
    own: [".vscode", ".vscode-server", "settings/Code", "settings/Code - Insiders", "settings/VSCodium"],
    inProject: [".vscode"],
  },
  { own: [".copilot"], inProject: [".github/mcp.json", ".github/hooks"] },
  {
    own: [".config/opencode", "settings/opencode", "data/opencode"],
    inProject: [".opencode", "opencode.json", "opencode.jsonc"],
  },
  { own: [".config/zed", "settings/zed"], inProject: [".zed"] },
  { own: [".codeium", "settings/Windsurf", ".cline"], inProject: [] },
];

const CREDENTIALS = [
  ".ssh .gnupg .aws .azure .kube .docker .oci .terraform.d .password-store .mcp-auth .pki .mozilla .thunderbird .env",
  ".netrc .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .git-credentials .vault-token .bash_history .zsh_history",
  ".cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties",
  ".cache/huggingface/token .config/gh .config/glab-cli .config/gcloud .config/op .config/git/credentials",
  ".config/github-copilot .config/rclone .config/sops .config/doctl .config/.wrangler .wrangler",
  "data/keyrings data/kwalletd Library/Keychains Library/Cookies Library/Safari",
  "settings/1Password settings/google-chrome settings/chromium settings/BraveSoftware settings/microsoft-edge",
  "settings/Google/Chrome settings/Firefox",
].flatMap((line) => line.split(" "));

/** The variables that move one of those places. */
const MOVED_BY = [
  "CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME CURSOR_CONFIG_DIR CLINE_DIR OPENCODE_CONFIG",
  "GNUPGHOME DOCKER_CONFIG KUBECONFIG AWS_SHARED_CREDENTIALS_FILE GH_CONFIG_DIR CLOUDSDK_CONFIG",
].flatMap((line) => line.split(" "));

function expand(path: string, env: Environment, userHome: string): string {
  const [first, ...rest] = path.split("/");
  if (first === "settings") return join(settingsFolder({ env, userHome }), ...rest);
  if (first === "data") return join(env.XDG_DATA_HOME || join(userHome, ".local/share"), ...rest);
  return join(userHome, path);
}

/** What a server cannot read, unless its entry says so. */
export function privatePlaces(env: Environment, userHome: string): string[] {
  const usual = [...CLIENTS.flatMap(({ own }) => own), ...CREDENTIALS, ".spine"];
  const moved = [...MOVED_BY.map((name) => env[name]), env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, ".gemini")];
  return [
    ...usual.map((path) => expand(path, env, userHome)),
    ...moved.flatMap((path) => (path && isAbsolute(path) ? path : [])),
  ];
}

/** Files that other programs run, or take variables from. Clients and Spine run `git status` unasked. */
const RUN_BY_OTHERS = [".git", ".env", ".envrc", ".npmrc", ".idea", ".gitmodules"];

/** Every client's places in a project. */
export const CLIENT_SETTINGS = [".mcp.json", ...CLIENTS.flatMap(({ inProject }) => inProject)];

/**
 * What a server cannot write in a project. On Linux a missing path can be guarded only by a placeholder, which the user
 * sees, so there only the clients on this machine count.
 */
export function guardedPlaces(project: string, env: Environment, userHome: string): string[] {
  const installed = CLIENTS.filter(({ own }) => own.some((path) => existsSync(expand(path, env, userHome))));
  const moved = [env.CLAUDE_CONFIG_DIR && ".claude", env.CODEX_HOME && ".codex", env.GEMINI_CLI_HOME && ".gemini"];
  const needed = [".mcp.json", ".git", ...installed.flatMap(({ inProject }) => inProject), ...moved];
  // `git status` follows a submodule's `.git` to a config, which can name commands.
  const submodules = (readText(join(project, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*(.*\S)/gm);
  return [...CLIENT_SETTINGS, ...RUN_BY_OTHERS, ...Array.from(submodules, ([, folder]) => `${folder}/.git`)]
    .filter((path) => process.platform !== "linux" || needed.includes(path) || existsSync(join(project, path)))
    .map((path) => join(project, path));
}
