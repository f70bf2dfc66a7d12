import type { Command } from "commander";
import type { JsonFlag } from "../output.ts";
import type { GroupFlags, InviteFlags, UsageFlags } from "./users.ts";

const users = (): Promise<typeof import("./users.ts")> => import("./users.ts");

/** Collects a flag that may be repeated, or hold several values between commas or spaces. */
export const words = (text: string, all: string[] = []): string[] => [...all, ...text.split(/[\s,]+/).filter(Boolean)];

/** A group's name may have spaces in it. */
const names = (text: string, all: string[] = []): string[] => [...all, ...text.split(",").filter((one) => one.trim())];

const EXPIRES = ["--expires <time>", "how long the link lasts, such as 12h or 2030-01-31 (default: 7d)"] as const;

export function addUserCommands(program: Command): void {
  const user = program.command("user").description("manage the people who share this hub");
  user
    .command("add")
    .description("add a colleague, and print the link that signs them in and connects their client")
    .argument("<name>", "one word or an email address")
    .option("--group <name>", 'their groups; repeat it or use commas (default: "default")', names)
    .option(...EXPIRES)
    .action(async (name: string, flags: InviteFlags) => (await users()).addUser(name, flags));
  user
    .command("invite")
    .description("print a new link for a user")
    .argument("<name>")
    .option(...EXPIRES)
    .action(async (name: string, flags: InviteFlags) => (await users()).inviteUser(name, flags));
  user
    .command("list")
    .description("list the users, with their groups")
    .option("--json", "print them as JSON")
    .action(async (flags: JsonFlag) => (await users()).listUsers(flags));
  user
    .command("usage")
    .description("count calls and failures by user, server and tool")
    .argument("[name]", "only this user's")
    .option("--by <what>", "some of user, server and tool (default: all three)", words)
    .option("--range <range>", "hour, day, week or month (default: week)")
    .option("--json", "print it as JSON")
    .action(async (name: string | undefined, flags: UsageFlags) => (await users()).showUsage(name, flags));
  user
    .command("disable")
    .description("end every token, grant, connection and run of a user, and keep their data")
    .argument("<name>")
    .action(async (name: string) => (await users()).disableUser(name));
  user
    .command("enable")
    .description("let a disabled user sign in again")
    .argument("<name>")
    .action(async (name: string) => (await users()).enableUser(name));
  user
    .command("erase")
    .description("erase a user and all that is theirs")
    .argument("<name>")
    .option("--yes", "do not ask")
    .action(async (name: string, flags: { yes?: boolean }) => (await users()).eraseUser(name, flags));
}

export function addGroupCommands(program: Command): void {
  const group = program.command("group").description("say which servers and tools users have");
  group
    .command("set")
    .description("make a group, or change what it has")
    .argument("<name>")
    .option("--servers <names>", 'whole servers, by name or glob; "" for none', words)
    .option("--tools <globs>", 'further tools, such as files__read_* or github_*; "" for none', words)
    .action(async (name: string, flags: GroupFlags) => (await users()).setGroup(name, flags));
  group
    .command("list")
    .description("list the groups, with their members")
    .option("--json", "print them as JSON")
    .action(async (flags: JsonFlag) => (await users()).listGroups(flags));
  for (const change of ["join", "leave"] as const) {
    group
      .command(change)
      .description(change === "join" ? "put users in a group" : "take users out of a group")
      .argument("<group>")
      .argument("<users...>")
      .action(async (name: string, members: string[]) => (await users()).regroup(change, name, members));
  }
  group
    .command("remove")
    .description("remove a group")
    .argument("<name>")
    .action(async (name: string) => (await users()).removeGroup(name));
}
