import type { Database } from "../../../../core/host/database.ts";
import type { CallContext } from "../../../../core/tool/call.ts";
import { addressOf, type CaseRef, requireCase } from "../case-table.ts";
import { isUnread } from "../details.ts";
import { NOTED, noteId } from "../notes.ts";
import type { CaseParts } from "../parts.ts";
import type {
  Source,
  TimelineEvent,
  TimelineFilter,
  TimelinePage,
  TimelineRequest,
  Undated,
  Unread,
} from "../schemas.ts";
import { noSuchEvidence } from "../withheld.ts";
import { type Contents, DATES_PER_ITEM, gather } from "./contents.ts";
import { DateSelection, datedItems, STATEMENT, type StoredDate, sortKey } from "./date-table.ts";
import { type EventEdit, editsOf, eventVersion } from "./event-table.ts";
import { entryText, isNote, isWorthShowing, type NameOf, paymentText } from "./wording.ts";

/** A list that can be read more than once, and holds only a little in memory. */
export interface Listing<Item> extends Iterable<Item> {
  length: number;
}

/** An event that is held in memory. Only those that are shown are put into words. */
interface Recorded {
  /** It is empty for an ambiguous one. */
  date: string;
  source: Source;
  hidden?: boolean;
  told(): Omit<TimelineEvent, "date" | "source">;
}

function eventOf({ date, source, told }: Recorded): TimelineEvent {
  const { id, event, ...more } = told();
  return { id, date, event, source, ...more };
}

/** A date that is only a month or year fits a period that takes in any part of it. */
function fits({ date, source, hidden }: Recorded, filter: TimelineFilter): boolean {
  const { since = "", until = "", types, evidence_id } = filter;
  return (
    date >= since.slice(0, date.length) &&
    date.slice(0, until.length) <= until &&
    Boolean(hidden) === Boolean(filter.hidden) &&
    (types?.includes(source.type) ?? true) &&
    (evidence_id === undefined || (source.evidence_id ?? source.id) === evidence_id)
  );
}

/** How an export sees the case. */
interface View {
  withheld?: string[];
  nameOf?: NameOf;
}

export class Timeline {
  readonly #filenames: Map<string, string>;
  readonly edits: EventEdit[];

  constructor(
    private readonly db: Database,
    private readonly contents: Contents,
    private readonly view: View = {},
  ) {
    this.#filenames = new Map(contents.items.map(({ id, filename }) => [id, filename]));
    this.edits = editsOf(db, contents.of);
  }

  /** Lists the events, oldest first. The length is that of the whole list, whatever the offset. */
  events(filter: TimelineFilter, offset = 0): Listing<TimelineEvent> {
    const selection = this.#selection(filter.evidence_id);
    const documents = selection.untouched("dated", filter);
    const others = [...this.edited(filter.evidence_id), ...this.#recorded()]
      .filter((event) => event.date && fits(event, filter))
      .map((event) => ({ event, key: sortKey(event.date) }))
      .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
    const found = (row: StoredDate): TimelineEvent => eventOf(this.#found(selection, row));
    return {
      length: documents.count + others.length,
      *[Symbol.iterator]() {
        // This many documents come before the offset wherever the other events fall, so they need not be read.
        let position = Math.max(0, offset - others.length);
        let next = 0;
        for (const row of documents.rows(position)) {
          for (let other = others[next]; other && other.key < row.sort_key; other = others[++next])
            if (position++ >= offset) yield eventOf(other.event);
          if (position++ >= offset) yield found(row);
        }
        for (const { event } of others.slice(next)) if (position++ >= offset) yield eventOf(event);
      },
    };
  }

  ambiguous(filter: TimelineFilter, offset = 0): Listing<Undated> {
    const selection = this.#selection(filter.evidence_id);
    const documents = selection.untouched("ambiguous", filter);
    const edited = this.edited(filter.evidence_id).filter((event) => !event.date && fits(event, filter));
    const undated = ({ source, told }: Recorded): Undated => ({ ...told(), source });
    const found = (row: StoredDate): Undated => undated(this.#found(selection, row));
    return {
      length: documents.count + edited.length,
      *[Symbol.iterator]() {
        for (const row of documents.rows(offset)) yield found(row);
        yield* edited.slice(Math.max(0, offset - documents.count)).map(undated);
      },
    };
  }

  unread(): Unread[] {
    const { of, items, imported } = this.contents;
    const known = datedItems(this.db, of);
    return items.flatMap((item) => {
      const { id, filename, textStatus } = item;
      if (imported.has(id)) return [];
      const statement = known.get(id)?.statement;
      if (statement === STATEMENT.shown)
        return { id, filename, reason: "it shows a bank statement, whose lines are not listed" };
      if (statement) return { id, filename, reason: "a bank statement that has not been imported", statement: true };
      if (isUnread(item)) return { id, filename, reason: textStatus };
      return known.get(id)?.cut ? { id, filename, reason: `only its first ${DATES_PER_ITEM} dates are listed` } : [];
    });
  }

  /** Returns the events that a person added or changed, the hidden ones too. */
  edited(only?: string): Recorded[] {
    const selection = this.#selection(only);
    return this.edits.flatMap(({ id, added, item, date, event, hidden }): Recorded[] => {
      const row = added ? undefined : selection.find(id);
      if (added ? this.view.withheld?.includes(item ?? "") : !row) return [];
      const found = row && this.#found(selection, row);
      const told = (): ReturnType<Recorded["told"]> => ({
        ...(found?.told() ?? { id, event: "" }),
        ...(event && { event }),
        ...(date && { readings: undefined }),
        ...(found && (date ?? event) && { corrected: true }),
        ...(hidden > 0 && { hidden: true }),
      });
      const source = found?.source ?? { type: "added", id, ...this.#item(item ?? undefined) };
      return [{ date: date ?? found?.date ?? "", source, hidden: hidden > 0, told }];
    });
  }

  #selection(only: string | undefined): DateSelection {
    return new DateSelection(this.db, this.contents.of, { only, withheld: this.view.withheld });
  }

  #found(selection: DateSelection, row: StoredDate): Recorded {
    const { id, date, item, event, page, span_start, span_end, text, model_made, ocr, readings } = row;
    const source: Source = {
      type: "document",
      id: item,
      filename: this.#filenames.get(item),
      page: page ?? undefined,
      ...(text && { text, start: span_start, end: span_end }),
      model_made: model_made ? true : undefined,
      ocr: ocr ? true : undefined,
    };
    const told: Recorded["told"] = () => {
      const others = selection.alsoIn(row);
      return {
        id,
        event,
        ...(others.length > 0 && { also_in: others }),
        ...(readings && { readings: JSON.parse(readings) }),
      };
    };
    return { date, source, told };
  }

  #item(id: string | undefined): Pick<Source, "evidence_id" | "filename"> {
    const filename = this.#filenames.get(id ?? "");
    return filename === undefined ? {} : { evidence_id: id, filename };
  }

  #recorded(): Recorded[] {
    const paid = this.contents.payments.map((payment): Recorded => {
      const { id, date, amount, currency, evidenceId } = payment;
      const source: Source = { type: "payment", id, ...this.#item(evidenceId) };
      return {
        date,
        source,
        told: () => ({ id, event: paymentText(payment), amount, currency: currency ?? undefined }),
      };
    });
    const logged = this.contents.entries.filter(isWorthShowing).map((entry): Recorded => {
      const source: Source = { type: isNote(entry) ? "note" : "custody", id: entry.id, ...this.#item(entry.entity_id) };
      const id = entry.event_type === NOTED && entry.source === "spine" ? noteId(entry) : entry.id;
      return { date: entry.at, source, told: () => ({ id, event: entryText(entry, this.view.nameOf) }) };
    });
    return [...paid, ...logged];
  }
}

/** Says why payments that the person may expect are missing. */
export function paymentWarnings({ finance }: CaseParts, of: CaseRef): string[] {
  const { linked, unlinked, lost } = finance.countOf(of);
  const link = "Link those that belong to the case.";
  if (lost > 0) return [`An import was corrected or removed, and ${lost} of the linked payments went with it. ${link}`];
  return linked === 0 && unlinked > 0 ? [`None of the payments in this case's statements is linked. ${link}`] : [];
}

function first<Item>(items: Iterable<Item>, count: number): Item[] {
  const kept: Item[] = [];
  for (const item of items) if (kept.push(item) === count) break;
  return kept;
}

export async function timelinePage(
  parts: CaseParts,
  request: TimelineRequest,
  context: CallContext,
): Promise<TimelinePage> {
  const { db } = parts.host;
  const { case_id, offset, limit, ...filter } = request;
  const row = requireCase(db, context.caller, case_id, "read");
  const contents = await gather(parts, row, context);
  const { evidence_id } = filter;
  if (evidence_id !== undefined && !contents.items.some(({ id }) => id === evidence_id))
    throw noSuchEvidence(evidence_id);
  const timeline = new Timeline(db, contents);
  const [events, ambiguous, unread] = [
    timeline.events(filter, offset),
    timeline.ambiguous(filter, offset),
    timeline.unread(),
  ];
  const totals = { events: events.length, ambiguous: ambiguous.length, unread: unread.length };
  context.report.notices.push(...paymentWarnings(parts, row).map((warning) => `${warning} Use case_payments.`));
  const versions = new Map(timeline.edits.map((edit) => [edit.id, eventVersion(edit)]));
  const withVersion = <Event extends Undated>(one: Event): Event => ({ ...one, version: versions.get(one.id) });
  const end = offset + limit;
  return {
    id: addressOf(db, context.caller, row),
    events: first(events, limit).map(withVersion),
    ambiguous: first(ambiguous, limit).map(withVersion),
    unread: unread.slice(offset, end),
    totals: { ...totals, hidden: timeline.edited().filter(({ hidden }) => hidden).length },
    next_offset: end < Math.max(...Object.values(totals)) ? end : null,
  };
}
