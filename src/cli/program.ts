import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { VERSION } from "../core/version.ts";
import { addApprovalCommands } from "./approvals/commands.ts";
import { addArchiveCommands } from "./archive/commands.ts";
import type { CallFlags } from "./call.ts";
import { addChatCommands } from "./chats/commands.ts";
import { groupCommands } from "./help.ts";
import { addHubCommands } from "./hub/commands.ts";
import { addMemoryCommands } from "./memory/commands.ts";
import { addNetworkCommands } from "./network/commands.ts";
import { addSecretCommands } from "./secrets/commands.ts";
import { addServiceCommands } from "./service/commands.ts";
import { addSetupCommands } from "./setup/commands.ts";
import type { StatusFlags } from "./status.ts";
import type { ToolsFlags } from "./tools.ts";
import { addUiCommand } from "./ui/command.ts";

function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description("show Spine at work, in a scratch home that is removed afterwards")
    .action(async () => {
      // The demo is a bundle of its own, beside the program.
      const demo: typeof import("./demo/run.ts") = createRequire(realpathSync(process.argv[1] ?? ""))("./demo/run.js");
      process.exitCode = await demo.runDemo();
    });
}

function addStatusCommand(program: Command): void {
  program
    .command("status")
    .description("show the hub, the state of each server and watched service, and any config problems")
    .option("--check", "also start and probe each server")
    .option("--json", "print it as JSON")
    .action(async (flags: StatusFlags) => {
      process.exitCode = await (await import("./status.ts")).showStatus(flags);
    });
}

const USAGE = 2;

function addToolCommands(program: Command): void {
  const call = program
    .command("call")
    .description("call any tool; its flags come from its schema")
    .argument("[tool]")
    .argument("[flags...]", "--some-arg value, as `spine call TOOL --help` shows")
    .option("--args <json>", "arguments as one JSON object; @FILE or - reads it from a file or stdin")
    .option("--json", "print the result as JSON")
    .option("--fresh", "skip the cache")
    .helpOption(false)
    .option("-h, --help", "show the tool's flags")
    .allowUnknownOption()
    .action(async (tool: string | undefined, words: string[], flags: CallFlags) => {
      if (tool === undefined) return call.help({ error: !flags.help });
      process.exitCode = await (await import("./call.ts")).callTool(tool, words, flags);
    });

  program
    .command("tools")
    .description("list the tools, or search them")
    .argument("[query...]")
    .option("--server <name>", "only this server's")
    .option("--json", "print them as JSON, with their schemas")
    .action(async (query: string[], flags: ToolsFlags) =>
      (await import("./tools.ts")).listTools(query.join(" "), flags),
    );
}

/** Each command imports its own code when it runs, so that no command pays for another. */
export function createProgram(): Command {
  const program = new Command("spine")
    .description("Memory across your AI chats, and one hub for the servers and keys that they use.")
    .version(VERSION)
    .enablePositionalOptions()
    .showHelpAfterError("(--help shows the usage)")
    .exitOverride();
  // Only its help comes from here. bin.ts starts it, without this parser.
  program
    .command("mcp")
    .description("serve MCP on stdin and stdout; this is what clients run")
    .argument("[-- command...]", "with --server: the server to wrap")
    .option("--server <name>", "serve one server as itself: the command, the URL, or that entry of Spine's config")
    .option("--url <url>", "with --server: the remote server to wrap")
    .option("--header <header>", 'with --url: "Name: value"; it may be repeated')
    .option("--transport <kind>", "with --url: http or sse, where it should not be detected")
    .option("--home <folder>", "in place of SPINE_HOME")
    .option("--project <folder>", "in place of SPINE_PROJECT");
  addToolCommands(program);
  addStatusCommand(program);
  addSetupCommands(program);
  addNetworkCommands(program);
  addServiceCommands(program);
  addSecretCommands(program);
  addApprovalCommands(program);
  addChatCommands(program);
  addArchiveCommands(program);
  addUiCommand(program);
  addHubCommands(program);
  addDemoCommand(program);
  addMemoryCommands(program);
  groupCommands(program);
  return program;
}

export async function runProgram(args: string[]): Promise<void> {
  // `spine tools | head` closes the pipe early.
  process.stdout.on("error", () => undefined);
  try {
    await createProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : USAGE;
  }
}
