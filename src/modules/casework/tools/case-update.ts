import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Database } from "../../../core/host/database.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { requireVersion } from "../../../core/versions.ts";
import { withLock } from "../../../db/with-lock.ts";
import { MINUTE } from "../../../lib/clock.ts";
import { canonicalJson, clip } from "../../../lib/json/json.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import { type CaseRow, requireCase, requireFreeInTeam } from "../cases/case-table.ts";
import {
  type CaseDetails,
  caseVersion,
  detailsOf,
  EDITABLE,
  isSameParty,
  type Party,
  partiesOf,
  recordChange,
  resolveParty,
  setParties,
  withParties,
} from "../cases/details.ts";
import { NOTE_REMOVED, NOTED, noteId, notesOf, noteVersion } from "../cases/notes.ts";
import type { CaseParts } from "../cases/parts.ts";
import {
  caseDetails,
  caseScope,
  caseStatus,
  caseType,
  dateOrder,
  type GivenParty,
  longText,
  name,
  oneCase,
  parties,
  text,
} from "../cases/schemas.ts";
import { chooseWithheld } from "../cases/withheld.ts";

function without(parties: Party[], given: string): Party[] {
  const meant = parties.filter((party) => party.id === given || isSameParty(party, { name: given }));
  if (meant.length === 1) return parties.filter((party) => party !== meant[0]);
  const shown = clip(given, 80);
  if (meant.length > 1)
    throw new SpineError("conflict", `Several parties are named "${shown}".`, { hint: "Give the id." });
  const names = parties.map(({ name }) => name);
  throw new SpineError("not_found", `"${shown}" is not a party to this case.${didYouMean(given, names)}`);
}

function partiesAfter(db: Database, row: CaseRow, before: Party[], change: CaseChange): Party[] {
  const resolved = (given: GivenParty[] = []): Party[] => given.map((party) => resolveParty(db, row.user, party));
  const start = change.parties ? withParties([], resolved(change.parties)) : before;
  return withParties((change.remove_parties ?? []).reduce(without, start), resolved(change.add_parties));
}

async function checkNotes(parts: CaseParts, caller: Caller, change: CaseChange): Promise<void> {
  if (change.note_id !== undefined && change.note === undefined)
    throw new SpineError("validation", 'With "note_id", give the new text as "note".');
  const named = [change.note_id, change.remove_note].filter((id) => id !== undefined);
  if (named.length === 0) return;
  const notes = await notesOf(parts, requireCase(parts.host.db, caller, change.case_id, "write"));
  const versions = new Map(notes.map((note) => [noteId(note), noteVersion(note)]));
  const unknown = named.find((id) => !versions.has(id));
  if (unknown) throw new SpineError("not_found", `The case has no note "${clip(unknown, 80)}".`);
  if (change.note_id !== undefined) requireVersion("the note", change.version, versions.get(change.note_id));
}

type Updated = CaseDetails & { changed: string[] };

function updateCase(parts: CaseParts, caller: Caller, change: CaseChange): Updated {
  const { db, clock } = parts.host;
  return db.transaction(() => {
    const before = requireCase(db, caller, change.case_id, "write");
    if (change.note_id === undefined) requireVersion("the case", change.version, caseVersion(db, before));
    const after = { ...before };
    const changed: string[] = [];
    // The team is also told of the change that makes a shared case private.
    const visibleAs = change.scope === "team" ? { ...before, scope: change.scope } : before;
    const record = (field: string, from: unknown, to: unknown): void => {
      changed.push(field);
      recordChange(parts, caller, visibleAs, "case.updated", { field, from, to });
    };
    for (const field of EDITABLE) {
      const value = change[field] ?? before[field];
      if (value === before[field]) continue;
      if (field === "scope" && value === "team") requireFreeInTeam(db, before.id);
      Object.assign(after, { [field]: value });
      record(field, before[field], value);
    }
    const parties = partiesOf(db, before);
    const next = partiesAfter(db, before, parties, change);
    if (canonicalJson(next) !== canonicalJson(parties)) {
      setParties(db, before, next);
      record("parties", parties, next);
    }
    const { note, note_id, remove_note, withhold = [], disclose = [] } = change;
    if (note) recordChange(parts, caller, after, NOTED, { note, replaces: note_id });
    if (remove_note) recordChange(parts, caller, after, NOTE_REMOVED, { replaces: remove_note });
    if (note || remove_note) changed.push("notes");
    // A file that is in both lists ends up withheld.
    const chosen = [
      chooseWithheld(parts, caller, after, disclose, false),
      chooseWithheld(parts, caller, after, withhold, true),
    ];
    if (chosen.includes(true)) changed.push("withheld");
    if (changed.length > 0) after.updated_at = clock.now();
    db.run(
      `UPDATE cases SET ${EDITABLE.map((field) => `${field} = ?`).join(", ")}, updated_at = ? WHERE user = ? AND key = ?`,
      ...[...EDITABLE.map((field) => after[field]), after.updated_at, after.user, after.key],
    );
    return { ...detailsOf(db, caller, after), changed };
  });
}

const input = oneCase.extend({
  title: name.optional(),
  case_type: caseType.optional(),
  description: longText.optional(),
  status: caseStatus.optional(),
  scope: caseScope.optional().describe("`team` lets every user of this hub read the case, its evidence and payments"),
  parties: parties.optional().describe("Replaces them all"),
  add_parties: parties.optional().describe("One that is there already takes the new role"),
  remove_parties: z.array(name).optional().describe("Names or ids"),
  note: text(10_000).optional().describe("Added to the case's notes"),
  note_id: name.optional().describe("The note that `note` replaces"),
  remove_note: name.optional().describe("A note's id"),
  date_order: dateOrder.optional().describe("How to read 03/04/2024 where its document does not tell"),
  withhold: z.array(name).optional().describe("Ids of evidence to leave out of exports"),
  disclose: z.array(name).optional().describe("Ids of evidence to put in. A bank statement is withheld until then"),
  version: name.optional().describe("From case_get: the case's, or with `note_id` the note's. Refuses a stale edit"),
});

export type CaseChange = z.output<typeof input>;

export function caseUpdate(parts: CaseParts): Tool {
  return defineTool({
    name: "case_update",
    description:
      "Change a case: close or reopen it, edit its parties or notes, set its date order, withhold files from exports, or share it with the team.",
    group: "cases",
    effect: "write",
    history: "ids",
    input,
    aliases: { id: "case_id" },
    output: caseDetails.extend({ changed: z.array(z.string()) }),
    examples: [{ case_id: "2024-CV-0012", status: "pending", note: "Waiting for the landlord's reply." }],
    handler(args, { caller, signal }) {
      const update = (): Promise<Updated> =>
        checkNotes(parts, caller, args).then(() => updateCase(parts, caller, args));
      if (args.note_id === undefined) return update();
      // Notes are read outside the transaction, so two edits of one note take turns.
      return withLock(parts.host, { name: `case-note:${args.note_id}`, ttlMs: MINUTE }, signal, update);
    },
  });
}
