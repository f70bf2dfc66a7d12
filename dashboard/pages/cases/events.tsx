import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { ActionButton, Confirm } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Choice, Field, Form, type Values } from "../../ui/form.tsx";
import { call } from "./call.ts";
import { type CaseFile, useCase } from "./context.ts";

export interface CaseEvent {
  id: string;
  /** Absent where the text leaves the date open. */
  date?: string;
  /** What an open date may mean. */
  readings?: string[];
  event: string;
  corrected?: true;
  hidden?: true;
  version?: string;
  source: {
    type: string;
    id: string;
    evidence_id?: string;
    filename?: string;
    page?: number;
    text?: string;
    model_made?: true;
    ocr?: true;
  };
}

const CHANGES: Record<string, string> = {
  added: "The event is added.",
  corrected: "The event is corrected.",
  settled: "The date is settled.",
  hidden: "The event is hidden. You can find it under Hidden.",
  shown: "The event is back in the timeline.",
  reset: "The event is as its document gives it again.",
  removed: "The event is removed.",
  none: "Nothing was changed.",
};

async function change(case_id: string, args: object): Promise<string | undefined> {
  return CHANGES[(await call<{ change: string }>("case_event", { case_id, ...args })).change];
}

/** Writes a year, month or day with the month's name, since a case may hold both date orders. */
export function dateInWords(date: string): string {
  const [month, day] = [date.length >= 7 ? "short" : undefined, date.length >= 10 ? "numeric" : undefined] as const;
  return new Date(date.slice(0, 10)).toLocaleDateString(undefined, { timeZone: "UTC", year: "numeric", month, day });
}

/** Each choice is the length of a date that is so exact. */
const EXACTNESS = { 10: "The day", 7: "Only the month", 4: "Only the year" };

function Source({ initial }: { initial?: string }): VNode | null {
  const items = useTool<{ items: CaseFile[] }>("evidence_list", { case_id: useCase().id, limit: 1000 }).data?.items;
  if (!items?.length) return null;
  const files = Object.fromEntries(items.map(({ id, filename }) => [id, filename]));
  const of = initial ? files : { "": "None", ...files };
  return <Choice label="The file that shows it" name="evidence_id" initial={initial} of={of} />;
}

export function EventForm({ of, onDone }: { of?: CaseEvent; onDone(): void }): VNode {
  const { id: case_id } = useCase();
  const known = of?.date ?? "";
  const before = {
    day: known && `${known}-01-01`.slice(0, 10),
    time: known.slice(11, 16),
    exact: String(Math.min(10, known.length || 10)),
  };
  function save({ day = "", time = "", exact, ...rest }: Values, version: string | undefined): Promise<unknown> {
    // An untouched date keeps its seconds and its time zone.
    const isSame = day === before.day && time === before.time && exact === before.exact;
    const date = time && exact === "10" ? `${day}T${time}` : day.slice(0, Number(exact));
    return change(case_id, { id: of?.id, ...rest, version, date: isSame || !day ? undefined : date });
  }
  const version = of && (of.version ?? "nothing");
  return (
    <Form draft={`event ${case_id} ${of?.id}`} version={version} submit="Save" action={save} onDone={onDone}>
      <div class="fields">
        <Field label="Date" name="day" type="date" initial={before.day} required={!of || Boolean(known)} />
        <Field label="Time, if known" name="time" type="time" initial={before.time} />
        <Choice label="You are sure of" name="exact" initial={before.exact} of={EXACTNESS} />
      </div>
      <Field label="What happened" name="event" initial={of?.event} rows={4} required />
      {of?.source.type !== "document" && may("evidence_list") && <Source initial={of?.source.evidence_id} />}
    </Form>
  );
}

export function EventActions({ of }: { of: CaseEvent }): VNode {
  const { id: case_id } = useCase();
  const { id, date, hidden, corrected, source } = of;
  const reset = (): Promise<unknown> => change(case_id, { id, reset: true });
  const label = date ? "Correct" : "Set the date";
  return (
    <>
      <DialogButton label={label} title={date ? "Correct the event" : label} look="quiet">
        {(close) => <EventForm of={of} onDone={close} />}
      </DialogButton>
      <ActionButton
        label={hidden ? "Show" : "Hide"}
        look="quiet"
        work={() => change(case_id, { id, hidden: !hidden })}
      />
      {source.type === "added" && (
        <Confirm label="Remove" what="the event" look="quiet" work={reset}>
          The event that you added leaves the timeline. The case's record of changes keeps its words.
        </Confirm>
      )}
      {corrected && (
        <Confirm label="Undo" what="your changes" look="quiet" work={reset}>
          The event gets back the date and the words that its document gives.
        </Confirm>
      )}
    </>
  );
}

/** Offers each date that an unclear one may mean. */
export function Readings({ id, readings = [] }: CaseEvent): VNode {
  const { id: case_id } = useCase();
  return (
    <div class="row">
      {readings.map((date) => (
        <ActionButton key={date} label={`It is ${dateInWords(date)}`} work={() => change(case_id, { id, date })} />
      ))}
    </div>
  );
}
