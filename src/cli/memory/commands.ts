import type { Command } from "commander";
import type { MemoryExportFlags } from "./export.ts";
import type { RecallFlags, RememberFlags } from "./recall.ts";

const SCOPE = ["--scope <name>", "default: this folder's project, else global"] as const;

export function addMemoryCommands(program: Command): void {
  program
    .command("recall")
    .description("search your memories and earlier chats")
    .argument("<words...>")
    .option(...SCOPE)
    .option("--json", "print the result as JSON")
    .action(async (words: string[], flags: RecallFlags) =>
      (await import("./recall.ts")).recall(words.join(" "), flags),
    );

  program
    .command("remember")
    .description("save a note for later chats, in any client")
    .argument("<text...>", "- reads stdin")
    .option(...SCOPE)
    .option("--replaces <id>", "the earlier memory that this corrects")
    .option("--json", "print the result as JSON")
    .action(async (words: string[], flags: RememberFlags) =>
      (await import("./recall.ts")).remember(words.join(" "), flags),
    );

  program
    .command("forget")
    .description("erase a memory, or one turn of a chat, for good")
    .argument("<id>", "as `spine recall` shows it")
    .action(async (id: string) => (await import("./recall.ts")).forget(id));

  program
    .command("memory")
    .description("export memories as Markdown")
    .command("export")
    .description("write the memories of one scope as Markdown, which memory_import reads back")
    .argument("<file>")
    .option(...SCOPE)
    .option("--force", "overwrite the file if it exists")
    .action(async (file: string, flags: MemoryExportFlags) =>
      (await import("./export.ts")).exportMemories(file, flags),
    );
}
