import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { requireVersion } from "../../../core/versions.ts";
import { newId } from "../../../lib/ids.ts";
import { clip } from "../../../lib/json/json.ts";
import { type CaseRow, requireCase } from "../cases/case-table.ts";
import { recordChange } from "../cases/details.ts";
import type { CaseParts } from "../cases/parts.ts";
import { name, oneCase, text } from "../cases/schemas.ts";
import { DateSelection } from "../cases/timeline/date-table.ts";
import { type EventEdit, eventVersion, findEdit, storeEdit } from "../cases/timeline/event-table.ts";
import { noSuchEvidence } from "../cases/withheld.ts";

const moment = z.union(
  [z.string().regex(/^\d{4}(?:-(?:0[1-9]|1[0-2]))?$/), z.iso.date(), z.iso.datetime({ local: true, offset: true })],
  { error: "Write a real date as 2024, 2024-03, 2024-03-31 or 2024-03-31T14:05" },
);

const input = oneCase.extend({
  id: name.optional().describe("From case_timeline. Leave it out to add an event"),
  date: z.string().trim().pipe(moment).optional().describe("2024, 2024-03, 2024-03-31 or 2024-03-31T14:05"),
  event: text(10_000).optional().describe("What happened"),
  evidence_id: name.optional().describe("The file that an added event rests on"),
  hidden: z.boolean().optional().describe("Keeps it out of the timeline and exports"),
  reset: z.boolean().optional().describe("Undoes every change to it, and removes an added one"),
  version: name.optional().describe('From case_timeline, or "nothing" if it gives none. Refuses a stale edit'),
});

const CHANGES = ["added", "corrected", "settled", "hidden", "shown", "reset", "removed"] as const;
const output = z.object({ id: z.string(), change: z.enum([...CHANGES, "none"]) });

type Request = z.output<typeof input>;
type Changed = z.input<typeof output>;
type Stated = Pick<EventEdit, "date" | "event">;

/** Returns the edit that a request starts from, and the event as its document gives it. */
function startOf({ host }: CaseParts, row: CaseRow, { id, date, event }: Request): [EventEdit, Stated?] {
  const untouched = { item: null, date: null, event: null, hidden: 0 };
  if (id === undefined) {
    if (date && event) return [{ ...untouched, id: newId("evt", host.clock.now()), added: 1 }];
    throw new SpineError("validation", 'A new event needs "date" and "event". To change one, give its "id".');
  }
  const edit = findEdit(host.db, row, id);
  if (edit?.added) return [edit];
  const found = new DateSelection(host.db, row, {}).find(id);
  if (found) return [edit ?? { ...untouched, id, added: 0, item: found.item }, { ...found, date: found.date || null }];
  throw new SpineError("not_found", `The case has no document's or added event "${clip(id, 80)}".`, {
    hint: "case_timeline gives the ids. Unlink a payment with case_payments, and change a note with case_update.",
  });
}

function changeEvent(parts: CaseParts, request: Request, { caller }: CallContext): Changed {
  const { db } = parts.host;
  const { date, event, evidence_id, hidden, reset } = request;
  const row = requireCase(db, caller, request.case_id, "write");
  const [before, found] = startOf(parts, row, request);
  requireVersion("the event", request.version, eventVersion(before));
  const given = [date, event, evidence_id, hidden].some((value) => value !== undefined);
  if (given === Boolean(reset))
    throw new SpineError("validation", 'Give "date", "event", "evidence_id" or "hidden", or else "reset" alone.');
  if (evidence_id && found) throw new SpineError("validation", 'Only an added event takes "evidence_id".');
  if (evidence_id && !parts.evidence.holders(row).has(evidence_id)) throw noSuchEvidence(evidence_id);

  const own = (field: keyof Stated): string | null => {
    const value = reset ? null : (request[field] ?? before[field]);
    return value === found?.[field] ? null : value;
  };
  const [id, item] = [before.id, evidence_id ?? before.item];
  const after = {
    ...before,
    item,
    date: own("date"),
    event: own("event"),
    hidden: Number(hidden ?? (!reset && before.hidden)),
  };
  const stated = (edit: EventEdit): Stated => ({
    date: edit.date ?? found?.date ?? null,
    event: edit.event ?? (found ? clip(found.event ?? "", 10_000) : null),
  });
  const [from, to] = [stated(before), stated(after)];
  const reworded = from.date !== to.date || from.event !== to.event || item !== before.item;
  const changes: (typeof CHANGES)[number][] = [];
  if (request.id === undefined) changes.push("added");
  else if (reset && (reworded || before.hidden)) changes.push(found ? "reset" : "removed");
  else if (reworded) changes.push(from.date === null && to.date !== null ? "settled" : "corrected");
  if (!reset && after.hidden !== before.hidden) changes.push(after.hidden ? "hidden" : "shown");
  storeEdit(db, row, after);
  // An entry that quotes a document is about that document, so that it is erased with it.
  const about = found && item ? item : row.id;
  for (const change of changes)
    recordChange(parts, caller, row, `case.event_${change}`, { event_id: id, from, to }, about);
  return { id, change: changes[0] ?? "none" };
}

export function caseEvent(parts: CaseParts): Tool {
  return defineTool({
    name: "case_event",
    description:
      "Add an event with its own date to a case's timeline, or correct one, hide one, or settle an ambiguous date. Each change goes into the chronicle.",
    group: "cases",
    effect: "write",
    history: "ids",
    input,
    output,
    examples: [{ case_id: "2024-CV-0012", date: "2024-02-29", event: "I handed the keys back at the office." }],
    handler: async (args, context) => parts.host.db.transaction(() => changeEvent(parts, args, context)),
  });
}
