import { versionOf } from "../../../core/versions.ts";
import type { ChronicleEntry } from "../../security/index.ts";
import type { CaseRef } from "./case-table.ts";
import type { CaseParts } from "./parts.ts";

/** The chronicle only grows, so a note is changed by one that `replaces` it, and removed by an entry of its own. */
export const NOTED = "case.noted";
export const NOTE_REMOVED = "case.note_removed";

/** A note keeps the id of its first entry. */
export function noteId({ id, data }: ChronicleEntry): string {
  return typeof data.replaces === "string" ? data.replaces : id;
}

export const noteVersion = ({ data }: ChronicleEntry): string => versionOf(data.note);

/** Leaves out the notes that were changed or removed since. The entries must be oldest first. */
export function withoutOldNotes(entries: ChronicleEntry[]): ChronicleEntry[] {
  const aboutNote = ({ source, event_type }: ChronicleEntry): boolean =>
    source === "spine" && (event_type === NOTED || event_type === NOTE_REMOVED);
  const latest = new Map(entries.filter(aboutNote).map((entry) => [noteId(entry), entry]));
  return entries.filter((entry) => !aboutNote(entry) || latest.get(noteId(entry)) === entry);
}

/** Returns the case's notes as they now stand, oldest first. */
export async function notesOf({ chronicle }: CaseParts, { user, id }: CaseRef): Promise<ChronicleEntry[]> {
  const limit = Number.MAX_SAFE_INTEGER;
  const entries = await chronicle.query(user, { entity: id, types: [NOTED, NOTE_REMOVED], source: "spine", limit });
  return withoutOldNotes(entries.reverse()).filter(({ event_type, erased_by }) => event_type === NOTED && !erased_by);
}
