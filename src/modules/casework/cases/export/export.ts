import { randomUUID } from "node:crypto";
import { type Caller, OWNER } from "../../../../core/caller.ts";
import { SpineError } from "../../../../core/errors.ts";
import type { CallContext } from "../../../../core/tool/call.ts";
import { isoTime } from "../../../../lib/clock.ts";
import { StreamDigest } from "../../../../lib/stream-digest.ts";
import { type CaseRow, noSuchCase, ownCase, requireCase } from "../case-table.ts";
import { detailsOf, recordChange } from "../details.ts";
import type { CaseParts } from "../parts.ts";
import type { Exported, ExportRequest } from "../schemas.ts";
import { gather } from "../timeline/contents.ts";
import { repeatsOf } from "../timeline/date-table.ts";
import { paymentWarnings, Timeline } from "../timeline/timeline.ts";
import type { NameOf } from "../timeline/wording.ts";
import { withheldItems } from "../withheld.ts";
import { deliver, removeExports } from "./delivery.ts";
import { disclosedEntries, listWithheld } from "./disclosure.ts";
import type { CaseRecord } from "./record.ts";
import { withZip, ZipEntryNames } from "./zip.ts";

const TRANSCRIBING = ["evidence.annotated", "evidence.recognized"];
const REPEATS_NAMED = 50;

/** The hub calls its first user "owner", which a reader would take for the owner of a property. */
function namesFor({ user }: Caller, name: string | undefined): NameOf {
  return (one) => (one === user && name) || (one === OWNER ? "the keeper of this record" : one);
}

async function recordOf(
  parts: CaseParts,
  row: CaseRow,
  request: ExportRequest,
  context: CallContext,
): Promise<CaseRecord> {
  const { db, clock } = parts.host;
  const { notes } = request;
  // Only its text tells that a picture is a bank statement, which must be withheld.
  await parts.evidence.finishReading(row, context.signal);
  const all = await gather(parts, row, context);
  const totals = await parts.finance.linkedTotals(request.case_id, context);
  const reasons = withheldItems(parts, row);
  const view = { withheld: [...reasons.keys()], nameOf: namesFor(context.caller, request.name) };
  const items = all.items.filter(({ id }) => !reasons.has(id));
  const edits = new Timeline(db, all, view).edited();
  const edited = new Set(edits.filter(({ hidden }) => !hidden).map(({ told }) => told().id));
  const entries = disclosedEntries(all.entries, { notes, withheld: new Set(view.withheld), edited });
  const timeline = new Timeline(db, { ...all, items, entries }, view);
  const steps = entries.filter(({ source, event_type }) => source === "spine" && TRANSCRIBING.includes(event_type));
  const transcribed = new Set(steps.map(({ entity_id }) => entity_id));
  const names = new ZipEntryNames();
  const filenames = new Map(all.items.map(({ id, filename }) => [id, filename]));
  const repeats = repeatsOf(db, row, view.withheld).slice(0, REPEATS_NAMED);
  return {
    details: { ...detailsOf(db, context.caller, row), id: row.id, ...(!notes && { description: "" }) },
    exportedAt: clock.now(),
    exportedBy: view.nameOf(context.caller.user),
    nameOf: view.nameOf,
    exhibits: new Map(
      items.map((item, index) => {
        const name = names.next(item.filename);
        const transcription = transcribed.has(item.id) ? `transcriptions/${name}.txt` : undefined;
        return [item.id, { ...item, number: index + 1, path: `originals/${name}`, transcription }];
      }),
    ),
    withheld: listWithheld(all.items, reasons),
    payments: all.payments,
    totals,
    entries,
    notesLeftOut: !notes,
    hiddenEvents: edits.length - edited.size,
    events: timeline.events({ types: ["document", "added", "payment", "note"] }),
    ambiguous: timeline.ambiguous({}),
    unread: timeline.unread(),
    warnings: [
      ...paymentWarnings(parts, row),
      ...repeats.map(
        ({ item, other }) =>
          `"${filenames.get(other)}" is in the export, and repeats words of the withheld "${filenames.get(item)}".`,
      ),
    ],
    problems: [],
    head: "",
  };
}

function zipName({ details, exportedAt }: CaseRecord): string {
  const title = [...(details.title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["Case"]).join("-")].slice(0, 50).join("");
  return `${title}-${isoTime(exportedAt).slice(0, 10)}-${randomUUID().slice(0, 6)}.zip`;
}

export async function exportCase(parts: CaseParts, request: ExportRequest, context: CallContext): Promise<Exported> {
  const { host } = parts;
  const { caller } = context;
  const row = requireCase(host.db, caller, request.case_id, "read");
  const record = await recordOf(parts, row, request, context);
  function damaged(problem: string): void {
    record.problems.push(problem);
    if (request.allow_damaged) return;
    throw new SpineError("conflict", `Nothing was exported, since the record is damaged. ${problem}`, {
      hint: "evidence_verify and chronicle_verify show all the damage. allow_damaged exports it, marked as damaged.",
    });
  }

  const filename = zipName(record);
  const about = [...record.exhibits.values()].reduce((sum, item) => sum + item.bytes, 0);
  const measure = new StreamDigest();
  const place = await withZip({ parts, record, context, damaged }, (zip) =>
    deliver(host, context, row, { filename, about, body: zip.pipeThrough(measure.stream) }),
  );

  const current = ownCase(host.db, row.user, row.id);
  if (!current) {
    await removeExports(host, row);
    throw noSuchCase(row.id);
  }
  const { head, problems, warnings } = record;
  const sha256 = measure.sha256();
  const withheld = record.withheld.reduce((sum, { inside }) => sum + 1 + inside, 0);
  const counts = { items: record.exhibits.size, withheld, payments: record.payments.length };
  recordChange(parts, caller, current, "case.exported", { zip_sha256: sha256, ...counts, problems: problems.length });
  return { id: row.id, ...place, filename, bytes: measure.bytes, sha256, ...counts, head, problems, warnings };
}
