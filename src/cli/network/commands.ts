import { type Command, InvalidArgumentError, Option } from "commander";
import { ACCESS_LEVELS } from "../../core/caller.ts";
import type { ServeFlags } from "./serve.ts";
import type { CreateFlags, ListFlags } from "./tokens.ts";
import { addGroupCommands, addUserCommands, words } from "./user-commands.ts";

const LOOPBACK = "127.0.0.1";

function addTokenCommands(program: Command): void {
  const token = program.command("token").description("manage the tokens that `spine serve` accepts");
  const scope = new Option("--scope <scope>", "read-only tools, any tool, or also the operations for people");
  token
    .command("create")
    .description("make a token, and print it this once")
    .argument("<name>", "what it is for")
    .addOption(scope.choices(ACCESS_LEVELS).default("call"))
    .option("--user <name>", "whose data it opens (a terminal asks; in a script the default is yourself)")
    .option("--tools <glob>", "only these tools; repeat it or use commas", words)
    .option("--expires <time>", "such as 12h, 30d or 2030-01-31 (default: never)")
    .action(async (name: string, flags: CreateFlags) => (await import("./tokens.ts")).createToken(name, flags));
  token
    .command("list")
    .description("list tokens and OAuth grants")
    .option("--user <name>", "only this user's")
    .option("--json", "print them as JSON")
    .action(async (flags: ListFlags) => (await import("./tokens.ts")).listTokens(flags));
  token
    .command("revoke")
    .description("end a token and its open connections")
    .argument("<token>", "its id, its name, or the token itself")
    .action(async (id: string) => (await import("./tokens.ts")).revokeToken(id));
}

export function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 to 65535.");
}

export function addNetworkCommands(program: Command): void {
  program
    .command("serve")
    .description("serve MCP and REST on the network")
    .option("--port <number>", "0 takes any free port", portNumber, 7464)
    .option("--host <address>", "0.0.0.0 lets other machines in", (host) => host.trim() || LOOPBACK, LOOPBACK)
    .option("--no-auth", "ask for no token; only on loopback, for testing")
    .action(async (flags: ServeFlags) => (await import("./serve.ts")).serve(flags));
  addUserCommands(program);
  addGroupCommands(program);
  addTokenCommands(program);
}
