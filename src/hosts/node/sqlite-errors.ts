import { messageOf, SpineError } from "../../core/errors.ts";
import { resultCode } from "./sqlite-driver.ts";

const DAMAGE = ["CORRUPT", "NOTADB"];

export function explain(error: unknown, file: string): unknown {
  const code = resultCode(error);
  const fails = (...codes: string[]): boolean => codes.some((one) => one === code);
  const because = (problem: string, hint: string): SpineError =>
    new SpineError("unavailable", `${file} ${problem} (${messageOf(error)}).`, { hint, cause: error });
  if (fails(...DAMAGE)) {
    return because(
      "is damaged, and Spine will not write to it",
      "Restore it from a backup with `spine restore FILE --replace`, or rescue its rows with sqlite3's .recover command. To start empty, move it away with its -wal and -shm files.",
    );
  }
  if (fails("BUSY")) return because("is locked by another program", "Close that program, then try again.");
  if (fails("FULL")) return because("cannot grow", "Free some disk space. Nothing stored is lost.");
  if (fails("READONLY", "CANTOPEN", "IOERR", "PERM")) {
    return because("cannot be written", "Check its permissions and the disk, or set SPINE_HOME to another folder.");
  }
  return error;
}

/** Whether an error of the database's says that its file is damaged. */
export function isDamage(error: unknown): boolean {
  return error instanceof SpineError && DAMAGE.includes(resultCode(error.cause) ?? "");
}

export function inUse(file: string): SpineError {
  return new SpineError("conflict", `Another process is using ${file}.`, {
    hint: "Quit the clients that run Spine on this home, and any other `spine serve`, then try again.",
  });
}
