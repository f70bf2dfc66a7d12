import { type Command, Option } from "commander";
import { requireLocal } from "../remote-mode.ts";
import type { InstallFlags } from "./install/install.ts";
import type { ChangeFlags } from "./plan/apply.ts";
import type { AddFlags } from "./servers/add-entries.ts";
import type { SandboxFlags } from "./servers/sandbox.ts";

const CLIENT =
  "claude-desktop, claude-code, cursor, vscode, codex, gemini, opencode, windsurf, zed, copilot-cli or cline; default: all that are found";

const TRUST_PROJECT = ["--trust-project", "trust this project's own files, where no client has said so"] as const;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function withChangeFlags(command: Command): Command {
  return command
    .option("-y, --yes", "make the change without asking")
    .option("--dry-run", "show the change without making it")
    .option("--json", "print the change as JSON");
}

/** Why `install` does not do this itself is in docs/reference/remote.md. */
const CONNECT_BY_HAND =
  "To connect a client to that hub, make it a token with `spine token create NAME`, and give it the command `spine mcp` with SPINE_URL and that SPINE_TOKEN in its environment. For a colleague, `spine user add NAME` gives a link that does this.";

const local = (command: Command, instead?: string): Command =>
  command.hook("preAction", () => requireLocal(`\`spine ${command.name()}\``, instead));

function addClientCommands(program: Command): void {
  withChangeFlags(local(program.command("install"), CONNECT_BY_HAND))
    .description("connect a client to Spine, and wrap each of its servers")
    .argument("[client]", CLIENT)
    .option("--list", "change nothing, and show which clients are connected")
    .option("--no-wrap", "leave the client's servers as they are")
    .option("--hide [servers...]", "move these servers, or all, into Spine's config, behind tool_search")
    .addOption(new Option("--move").hideHelp())
    .addOption(new Option("--no-move").hideHelp())
    .option(...TRUST_PROJECT)
    .option("--hooks", "add Spine's hooks to each client that has them")
    .option("--no-hooks", "add no hooks")
    .option("--chats", "let Spine read your clients' chats, and recall them in any client; --yes does not")
    .option("--no-chats", "read no chats")
    .action(async (client: string | undefined, flags: InstallFlags & { list?: boolean }) =>
      flags.list
        ? (await import("./install/list.ts")).listClients(flags)
        : (await import("./install/install.ts")).install(client, flags, program),
    );

  withChangeFlags(local(program.command("uninstall")))
    .description("take Spine out of a client, and put its servers back")
    .argument("[client]", CLIENT)
    .action(async (client: string | undefined, flags: ChangeFlags) =>
      (await import("./install/uninstall.ts")).uninstall(client, flags, program),
    );

  withChangeFlags(local(program.command("import"), "`spine add JSON` adds a client's entries to that hub."))
    .description("copy servers into Spine, leaving their source as it is")
    .argument("[file]", "a client's config file; default: those of the clients that are found")
    .option(...TRUST_PROJECT)
    .action(async (file: string | undefined, flags: ChangeFlags) =>
      (await import("./servers/import.ts")).importServers(file, flags),
    );
}

function addServerCommands(program: Command): void {
  program
    .command("add")
    .description("put a server behind Spine, and check that it starts")
    .usage("[options] NAME -- COMMAND [ARGS...] | NAME URL | [NAME] JSON")
    .argument("<name>")
    .argument("[target...]", "a command with its arguments, a URL, or an entry as JSON")
    .option("--url <url>", "the address of a remote server")
    .option("--openapi <document>", "the path or URL of an OpenAPI document; --url is then the API's")
    .option("--auth <key>", "the key of that API, or JSON of keys by scheme; it goes into the vault")
    .option("-e, --env <NAME=value>", "a variable for the command; may be repeated", collect)
    .option("-H, --header <Name: value>", "a header for the URL; may be repeated", collect)
    .option("--type <type>", "stdio, http or sse; default: inferred")
    .option("--cwd <folder>", "the command's working folder")
    .option("--sandbox", "confine the command: no network, no keys, and writes only to its project")
    .option("--no-sandbox", "do not offer that")
    .option("--project [folder]", "only for this project; default: the current one")
    .option("--json", "print the outcome as JSON")
    .action(async (name: string, target: string[], flags: AddFlags) =>
      (await import("./servers/add.ts")).add(name, target, flags),
    );

  program
    .command("sandbox")
    .description("run a local server in a sandbox, or allow it more; with no name, list them")
    .argument("[name]")
    .option("--read <path>", "a hidden file or folder that it may read; may be repeated", collect)
    .option("--write <path>", "a file or folder that it may write; may be repeated", collect)
    .option("--network <host>", "a host that it may reach; may be repeated", collect)
    .option("--off", "run it without one")
    .option("--json", "print the outcome as JSON")
    .action(async (name: string | undefined, flags: SandboxFlags) =>
      (await import("./servers/sandbox.ts")).sandbox(name, flags),
    );

  program
    .command("remove")
    .description("take a server out of Spine's config")
    .argument("<name>")
    .option("--project [folder]", "the entry of this project; default: the current one")
    .action(async (name: string, flags: Pick<AddFlags, "project">) =>
      (await import("./servers/remove.ts")).remove(name, flags.project),
    );
}

function addConfigCommands(program: Command): void {
  const config = program.command("config").description("show or replace the config, a remote hub's too");
  config
    .command("show", { isDefault: true })
    .description("print it as it is written")
    .option("--json", "print it with its version and problems, as JSON")
    .action(async (flags: { json?: boolean }) => (await import("./config.ts")).showConfig(flags));
  config
    .command("replace")
    .description("replace it, unless Spine could not use the new one")
    .argument("<file>", "- reads stdin")
    .option("--if-version <version>", "from `show --json`: refuse if it has changed since")
    .action(async (file: string, flags: { ifVersion?: string }) =>
      (await import("./config.ts")).replaceConfig(file, flags),
    );
}

export function addSetupCommands(program: Command): void {
  addClientCommands(program);
  addServerCommands(program);
  addConfigCommands(program);
  program
    .command("doctor")
    .description("check the whole set-up, and say what to do about each fault")
    .option("--json", "print the findings as JSON")
    .option(...TRUST_PROJECT)
    .action(async (flags: ChangeFlags) => (await import("../doctor/index.ts")).doctor(flags));
}
