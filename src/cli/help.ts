import type { Command } from "commander";

/** The commands by purpose, with the everyday ones first. */
const GROUPS = {
  "Every day:": ["install", "recall", "remember", "forget", "ui", "status", "doctor", "demo"],
  "Servers and their keys:": ["add", "remove", "sandbox", "secret", "login", "logout", "tools", "call"],
  "Approvals:": ["approvals", "approve", "deny", "grants", "pins"],
  "Your data:": ["chats", "memory", "backup", "restore", "repair", "project"],
  "A hub for a team:": ["serve", "service", "user", "group", "token"],
  "Set-up:": ["config", "import", "uninstall", "stop"],
  "What clients run:": ["mcp", "hook"],
};

export function groupCommands(program: Command): void {
  const order = Object.values(GROUPS).flat();
  const place = (command: Command): number => order.indexOf(command.name());
  for (const [heading, names] of Object.entries(GROUPS))
    for (const command of program.commands) if (names.includes(command.name())) command.helpGroup(heading);
  // Commander prints the groups in the order of their first commands.
  (program.commands as Command[]).sort((a, b) => place(a) - place(b));
  program
    .commandsGroup("What clients run:")
    .helpCommand(true)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText("after", "\nNew here? Run `spine install`. `spine COMMAND --help` explains a command.");
}
