import type { Command } from "commander";
import { requireLocal } from "../remote-mode.ts";
import type { ExportFlags } from "./export.ts";
import type { RestoreFlags } from "./restore.ts";

function addBackupCommands(program: Command): void {
  const backup = program
    .command("backup")
    .alias("export")
    .description("write the whole hub to one file, to keep or to move it")
    .argument("[file]", "default: a file named after the time, in your home folder")
    .option("--secrets", "include secrets, and encrypt the file with a passphrase (asked for, or SPINE_PASSPHRASE)")
    .option("--force", "overwrite the file if it exists")
    .option("--json", "print the result as JSON")
    .hook("preSubcommand", (_, command) => requireLocal(`\`spine backup ${command.name()}\``))
    .action(async (file: string | undefined, flags: ExportFlags) =>
      (await import("./export.ts")).exportHub(file, flags),
    );
  backup
    .command("list")
    .description("list Spine's own copies: of its database each day, and of a client's file before each change")
    .action(async () => (await import("../setup/plan/backups.ts")).listBackups());
  backup
    .command("copy")
    .description("write one of those to a new file, decrypted")
    .argument("<backup>")
    .argument("<file>")
    .action(async (source: string, file: string) =>
      (await import("../setup/plan/backups.ts")).copyBackup(source, file),
    );
}

export function addArchiveCommands(program: Command): void {
  addBackupCommands(program);
  program
    .command("restore")
    .description("put a backup in place of this hub")
    .argument("<file>")
    .option("--replace", "go ahead although this hub holds data, which is then lost")
    .option(
      "--project <old=new>",
      "give a project a new folder or name (repeatable)",
      (pair: string, others: string[] = []) => [...others, pair],
    )
    .option("--json", "print the result as JSON")
    .action(async (file: string, flags: RestoreFlags) => (await import("./restore.ts")).restoreHub(file, flags));

  program
    .command("repair")
    .summary("mend a damaged database")
    .description("save every readable row of a damaged database, and take the others from the daily backup")
    .option("--json", "print the result as JSON")
    .action(async (flags: { json?: boolean }) => (await import("./repair.ts")).repairHome(flags));

  program
    .command("project")
    .description("follow a project to a new folder")
    .command("move")
    .description("give a folder the memories, sessions and settings of a project that Spine did not see move there")
    .argument("<old>", "the project, as `spine doctor` names it")
    .argument("<folder>")
    .action(async (old: string, folder: string) => (await import("../project.ts")).moveProject(old, folder));
}
