import type * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Database } from "../../../core/host/database.ts";
import { tooLarge } from "../../../core/limits.ts";
import { versionOf } from "../../../core/versions.ts";
import { isoTime } from "../../../lib/clock.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { EvidenceItem } from "../evidence/parts.ts";
import { addressOf, type CaseRef, type CaseRow, soleReaderOf } from "./case-table.ts";
import { nameKey } from "./identities/names.ts";
import { requireIdentity } from "./identities/store.ts";
import type { CaseParts } from "./parts.ts";
import { type caseDetails, type caseSummary, ENTITY_TYPES, type GivenParty } from "./schemas.ts";

const MOST_PARTIES = 100;
const IDENTITY_ID = new RegExp(`^(?:${ENTITY_TYPES.join("|")})_[0-9a-z]+$`, "i");

export type Party = { name: string; role?: string; id?: string };

/** Resolves a party's id. A plain name is never linked to an identity, since the same name may be someone else's. */
export function resolveParty(db: Database, user: string, given: GivenParty): Party {
  const fields = typeof given === "string" ? { name: given } : given;
  const id = fields.id ?? (IDENTITY_ID.test(fields.name ?? "") ? fields.name : undefined);
  const identity = id === undefined ? undefined : requireIdentity(db, user, id);
  const name = identity?.name ?? fields.name ?? id;
  if (name === undefined) throw new SpineError("validation", "A party needs a name or an id.");
  return { name, role: fields.role, id: identity?.id };
}

export function isSameParty(a: Party, b: Party): boolean {
  return a.id && b.id ? a.id === b.id : nameKey(a.name) === nameKey(b.name);
}

/** Adds parties. One that is there already takes the new role or id. */
export function withParties(present: Party[], added: Party[]): Party[] {
  const all = [...present];
  for (const party of added) {
    const index = all.findIndex((one) => isSameParty(one, party));
    const known = all[index];
    if (known) all[index] = { name: known.name, role: party.role ?? known.role, id: party.id ?? known.id };
    else if (all.push(party) > MOST_PARTIES) throw tooLarge("The number of parties", String(MOST_PARTIES));
  }
  return all;
}

export function partiesOf(db: Database, { user, id }: CaseRef): Party[] {
  const sql = "SELECT name, role, identity FROM case_parties WHERE user = ? AND case_id = ? ORDER BY position";
  return db
    .all<{ name: string; role: string | null; identity: string | null }>(sql, user, id)
    .map(({ name, role, identity }) => ({ name, role: role ?? undefined, id: identity ?? undefined }));
}

export function setParties(db: Database, of: CaseRef, parties: Party[]): void {
  db.run("DELETE FROM case_parties WHERE user = ? AND case_id = ?", of.user, of.id);
  for (const [position, { name, role = null, id = null }] of parties.entries()) {
    const values = [of.user, of.id, position, name, nameKey(name), role, id];
    db.run("INSERT INTO case_parties VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
  }
}

export type CaseDetails = z.input<typeof caseDetails>;

export function summaryOf(db: Database, caller: Caller, row: CaseRow): z.input<typeof caseSummary> {
  const { title, case_type, status, scope, user: owner } = row;
  const times = { created_at: isoTime(row.createdAt), updated_at: isoTime(row.updated_at) };
  return { id: addressOf(db, caller, row), title, case_type, status, scope, owner, ...times };
}

export function detailsOf(db: Database, caller: Caller, row: CaseRow): CaseDetails {
  return {
    ...summaryOf(db, caller, row),
    description: row.description,
    date_order: row.date_order,
    parties: partiesOf(db, row),
  };
}

export const EDITABLE = ["title", "case_type", "description", "status", "scope", "date_order"] as const;

/** It covers the case's own fields and its parties, so that new evidence or a note holds up no edit of those. */
export function caseVersion(db: Database, row: CaseRow): string {
  return versionOf([EDITABLE.map((field) => row[field]), partiesOf(db, row)]);
}

export function isUnread({ textStatus }: EvidenceItem): boolean {
  return textStatus !== "ok" && textStatus !== "transcribed";
}

/** Puts a change into the owner's chronicle, and tells those who can see the case. */
export function recordChange(
  parts: CaseParts,
  caller: Caller,
  row: CaseRow,
  type: string,
  data: JsonObject,
  entity: string = row.id,
): void {
  const { user, id } = row;
  parts.chronicle.append({ user, type, entity, data: { ...data, by: caller.user, client: caller.client } });
  parts.events.publish(type, { case_id: id }, soleReaderOf(row));
}
