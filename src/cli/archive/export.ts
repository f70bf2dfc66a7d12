import { rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf, SpineError } from "../../core/errors.ts";
import { MB } from "../../core/limits.ts";
import { renameSync } from "../../hosts/node/files/files.ts";
import { absolutePath, locateHome } from "../../hosts/node/home.ts";
import { clearBeside, noteUnfinished, temporaryFor } from "../../hosts/node/upkeep/leftovers.ts";
import { counted } from "../../lib/wording.ts";
import { type ArchiveRecord, encode, type Summary } from "../../modules/admin/index.ts";
import { print, printJson } from "../output.ts";
import { usageError } from "../questions.ts";
import { givenPassphrase, newPassphrase, seal } from "./envelope.ts";
import { findTarget } from "./find-target.ts";

export interface ExportFlags {
  secrets?: boolean;
  force?: boolean;
  json?: boolean;
}

function requireFree(file: string, force?: boolean): void {
  const found = statSync(file, { throwIfNoEntry: false });
  const { database, config } = locateHome();
  if (found && (!found.isFile() || file === database || file === config))
    throw new SpineError("validation", `${file} is no place for an archive.`, { hint: "Name a new file." });
  if (found && !force)
    throw new SpineError("conflict", `${file} exists.`, { hint: "Name another file, or overwrite it with --force." });
}

/** The file gets its name only when it is whole and on the disk. */
async function writeWhole(file: string, bytes: AsyncIterable<Uint8Array>, force?: boolean): Promise<void> {
  const partial = temporaryFor(file, "part");
  clearBeside(file);
  const finished = noteUnfinished(locateHome(), partial);
  process.once("exit", () => {
    rmSync(partial, { force: true });
    finished();
  });
  await writeFile(partial, bytes, { mode: 0o600, flag: "wx", flush: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.syscall !== "write" && error.path !== partial) throw error;
    throw new SpineError(
      "unavailable",
      `${file} cannot be written: ${messageOf(error).replace(/, \w+( '.*)?$/, "")}.`,
      {
        hint: "Choose a folder that exists, and has room.",
      },
    );
  });
  requireFree(file, force);
  renameSync(partial, file);
}

function defaultFile(): string {
  // The working folder may be a repository, from which the archive could be committed.
  return join(homedir(), `backup-${new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", "")}.spine`);
}

export async function exportHub(
  given: string | undefined,
  { secrets: asked, force, json }: ExportFlags,
): Promise<void> {
  if (given === "-") usageError("An archive is written to a file, and not to stdout.");
  const file = given === undefined ? defaultFile() : absolutePath(given);
  requireFree(file, force);
  const passphrase = asked || givenPassphrase() ? await newPassphrase() : undefined;
  const secrets = passphrase !== undefined;
  const place = await findTarget();
  let summary: Summary | undefined;
  async function* encoded(records: AsyncIterable<ArchiveRecord>): AsyncGenerator<Uint8Array> {
    for await (const record of records) {
      if (record.type === "end") summary = record;
      yield encode(record);
    }
  }
  await place.export(secrets, (records) => writeWhole(file, seal(encoded(records), passphrase), force));

  const { rows, files, notes } = summary as Summary;
  const bytes = statSync(file).size;
  if (json) return printJson({ file, bytes, rows, files, secrets, notes });
  const size = bytes < MB ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / MB).toFixed(1)} MB`;
  print(`Exported ${place.name} to ${file}: ${counted(rows, "row")} and ${counted(files, "file")}, ${size}.`);
  print(
    secrets
      ? "It holds the secrets, and cannot be read without the passphrase."
      : "It is not encrypted, and holds neither the vault nor the keys that were found in the config. --secrets changes both.",
  );
  for (const note of notes) print(`- ${note}`);
}
