import { SpineError } from "../../../../core/errors.ts";
import type { Database } from "../../../../core/host/database.ts";
import type { CallContext } from "../../../../core/tool/call.ts";
import { VERSION } from "../../../../core/version.ts";
import { restAfter } from "../../../../db/slices.ts";
import type { ChronicleEntry } from "../../../security/index.ts";
import type { EvidenceItem } from "../../evidence/parts.ts";
import type { Payment, StatementFinding } from "../../finance/index.ts";
import { type CaseRef, type CaseRow, soleReaderOf } from "../case-table.ts";
import { withoutOldNotes } from "../notes.ts";
import type { CaseParts } from "../parts.ts";
import { type DatedItem, datedItems, type FoundDate, STATEMENT, storeDates } from "./date-table.ts";
import { type DateFinding, ItemDates } from "./item-dates.ts";

export const DATES_PER_ITEM = 5000;
const BATCH_ITEMS = 50;
/** This many keep the threads busy while the main one reads and stores. */
const ITEMS_AT_A_TIME = 4;
/** Raise this when the way that events are found changes within a version. */
const RULES = 4;
/** The text of these only lists, or repeats, the items that came in them. */
const CONTAINERS = ["application/zip", "application/mbox"];

interface StaleItem {
  item: EvidenceItem;
  version: string;
}

async function statementIn(
  { finance }: CaseParts,
  item: EvidenceItem,
  signal: AbortSignal,
): Promise<StatementFinding | undefined> {
  try {
    return await finance.findStatement(item, signal);
  } catch (error) {
    // A lost or damaged original is for the export to report.
    if (error instanceof SpineError && ["not_found", "conflict"].includes(error.type)) return undefined;
    throw error;
  }
}

/** Returns each of the item's facts once. It stops as soon as there are too many. */
async function datesIn(
  { evidence }: CaseParts,
  item: EvidenceItem,
  finding: DateFinding,
  skipped: number[] = [],
): Promise<FoundDate[]> {
  const dates = new ItemDates(item, finding);
  const found = new Map(dates.own().map((one) => [one.id, one]));
  for (const page of evidence.pages(item)) {
    if (skipped.includes(page.page ?? 0)) continue;
    for await (const one of dates.of(page)) {
      if (!found.has(one.id)) found.set(one.id, one);
      if (found.size > DATES_PER_ITEM) return [...found.values()];
    }
  }
  return [...found.values()];
}

async function readItem(
  parts: CaseParts,
  { item, version }: StaleItem,
  finding: DateFinding,
): Promise<[DatedItem, FoundDate[]]> {
  // A statement's lines reach the timeline only as linked payments.
  const shown = await statementIn(parts, item, finding.signal);
  const found =
    shown?.whole || CONTAINERS.includes(item.mediaType) ? [] : await datesIn(parts, item, finding, shown?.pages);
  const cut = Number(found.length > DATES_PER_ITEM);
  const statement = shown ? STATEMENT[shown.importable ? "importable" : "shown"] : 0;
  return [{ item: item.id, version, cut, statement }, found.slice(0, DATES_PER_ITEM)];
}

/** Stores the dates of these items. Each is committed whole, so a run that is cut short loses little. */
async function findDates(parts: CaseParts, of: CaseRow, stale: StaleItem[], context: CallContext): Promise<void> {
  const { host, analyzer, evidence } = parts;
  const { caller, signal, progress } = context;
  const finding = { analyzer, signal, order: of.date_order === "unknown" ? undefined : of.date_order };
  const read: [DatedItem, FoundDate[]][] = [];

  function stillThere(id: string): boolean {
    try {
      return evidence.require(caller, id) !== undefined;
    } catch (error) {
      if (error instanceof SpineError && error.type === "not_found") return false;
      throw error;
    }
  }

  for (let done = 0; done < stale.length; ) {
    const some = stale.slice(done, done + ITEMS_AT_A_TIME);
    read.push(...(await Promise.all(some.map((one) => readItem(parts, one, finding)))));
    done += some.length;
    const waiting = read.reduce((sum, [, dates]) => sum + dates.length, 0);
    if (read.length < BATCH_ITEMS && waiting < DATES_PER_ITEM && done < stale.length) continue;
    const isWithholding = read.some(([{ statement }]) => statement);
    const began = host.clock.now();
    host.db.transaction(() => {
      for (const [dated, dates] of read.splice(0)) if (stillThere(dated.item)) storeDates(host.db, of, dated, dates);
    });
    // An open page shows which files are withheld.
    if (isWithholding) parts.events.publish("case.updated", { case_id: of.id }, soleReaderOf(of));
    await restAfter(host, began);
    signal.throwIfAborted();
    progress?.({ progress: done, total: stale.length, message: "Finding dates" });
  }
}

/** What a case holds at one moment. */
export interface Contents {
  of: CaseRow;
  items: EvidenceItem[];
  /** The ids of the items that were imported as bank statements. */
  imported: Set<string>;
  payments: Payment[];
  entries: ChronicleEntry[];
}

function staleItems(db: Database, { of, items, imported, entries }: Contents): StaleItem[] {
  const known = datedItems(db, of);
  // Whatever changes an item's text, such as a transcription, is a step in its custody.
  const steps = entries.filter(({ source, event_type }) => source === "spine" && event_type.startsWith("evidence."));
  const lastStep = new Map(steps.map(({ entity_id, id }) => [entity_id, id]));
  return items
    .map((item) => {
      const state = [VERSION, RULES, of.date_order, item.textStatus, lastStep.get(item.id), imported.has(item.id)];
      return { item, version: state.join(" ") };
    })
    .filter(({ item, version }) => known.get(item.id)?.version !== version);
}

/** Returns the ids of erased items, since their erasure is part of the case's custody. */
async function erasedItems({ chronicle }: CaseParts, { user, id, createdAt }: CaseRef): Promise<string[]> {
  const limit = Number.MAX_SAFE_INTEGER;
  const erasures = await chronicle.query(user, {
    types: ["evidence.erased"],
    source: "spine",
    since: createdAt,
    limit,
  });
  return erasures.filter(({ data }) => data.case_id === id).flatMap(({ entity_id }) => entity_id ?? []);
}

/** Reads the case, and finds the dates in whatever is new or changed. */
export async function gather(parts: CaseParts, of: CaseRow, context: CallContext): Promise<Contents> {
  const items = parts.evidence.list(of);
  const ids = [of.id, ...items.map(({ id }) => id), ...(await erasedItems(parts, of))];
  const entries = withoutOldNotes(await parts.chronicle.about(of.user, ids));
  const contents = {
    of,
    items,
    imported: parts.finance.statementsOf(of),
    payments: await parts.finance.paymentsOf(of),
    entries,
  };
  await findDates(parts, of, staleItems(parts.host.db, contents), context);
  return contents;
}
