import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may, me } from "../../api/account.ts";
import { callAndWait } from "../../api/request.ts";
import { useData } from "../../api/use-data.ts";
import { ActionButton, Switch } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { counted } from "../../ui/format.ts";
import { Card, Empty } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { type CaseFile, LIVE, useCase } from "./context.ts";
import { type CaseEvent, dateInWords, EventActions, EventForm, Readings } from "./events.tsx";
import { TextOrigin } from "./evidence.tsx";
import { FileLink } from "./file-actions.tsx";
import { RemoveNote } from "./notes.tsx";
import { changeLinks } from "./payments.tsx";

interface TimelinePage {
  events: CaseEvent[];
  ambiguous: CaseEvent[];
  unread: CaseFile[];
  totals: { events: number; ambiguous: number; unread: number };
}

const PAGE_SIZE = 30;
const types = ["document", "added", "payment", "note"];

const VIEWS = {
  events: { args: { types }, lists: ["events"], empty: "No dated events" },
  unclear: { args: { types }, lists: ["ambiguous"], empty: "No unclear dates" },
  hidden: { args: { types, hidden: true }, lists: ["events", "ambiguous"], empty: "No hidden events" },
  custody: { args: { types: ["custody"] }, lists: ["events"], empty: "Nothing yet" },
} as const;

const KINDS: Record<string, string> = { added: "added by hand", payment: "payment", note: "note" };

/** The hub's first user is called "owner", which in a tenant's case reads as the landlord. */
function byYou(text: string): string {
  return text.replace(/(?<=^Note by )[^:]+|(?<= \(by )[^)]+(?=\)$)/, (user) => (user === me().user ? "you" : user));
}

const FILES_NAMED = 5;

function namesOf(files: CaseFile[], total: number): string {
  const names = files.slice(0, FILES_NAMED).map(({ filename }) => filename);
  return names.length > 0 ? `: ${names.join(", ")}${total > names.length ? " and others" : ""}` : "";
}

function Actions({ of }: { of: CaseEvent }): VNode | false {
  const { id: case_id } = useCase();
  const { type, id } = of.source;
  const unlink = (): Promise<string> => changeLinks(case_id, "unlink", { ids: [id] });
  if (type === "payment") return may("case_payments") && <ActionButton label="Unlink" look="quiet" work={unlink} />;
  if (type === "note") return may("case_update") && <RemoveNote id={of.id} />;
  return type !== "custody" && may("case_event") && <EventActions of={of} />;
}

function Entry({ of }: { of: CaseEvent }): VNode {
  const { date, event, corrected, source } = of;
  const { type, filename, page } = source;
  const item = type === "document" ? source.id : source.evidence_id;
  // What Spine itself recorded is in UTC. A document's time is shown as it is written.
  const isRecorded = type === "note" || type === "custody";
  const when =
    date &&
    (isRecorded
      ? new Date(date).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })
      : [dateInWords(date), date.slice(11, 16)].filter(Boolean).join(", "));
  return (
    <li>
      <div class="row">
        <strong title={date}>{when ?? source.text}</strong>
        {!date && <span class="tag warn">date unclear</span>}
        {date && !corrected && source.text && !/\d/.test(source.text) && (
          <span class="tag">written as “{source.text}”</span>
        )}
        {KINDS[type] && <span class="tag">{KINDS[type]}</span>}
        {corrected && <span class="tag">corrected</span>}
        <TextOrigin ocr={source.ocr} model_made={source.model_made} />
        <div class="row end">
          <Actions of={of} />
        </div>
      </div>
      <p class="prose">{isRecorded ? byYou(event) : event}</p>
      {item && filename && (
        <small>
          <FileLink id={item} filename={filename} page={page} quote={type === "document" ? event : undefined} />
        </small>
      )}
      {!date && may("case_event") && <Readings {...of} />}
    </li>
  );
}

export function Timeline(): VNode {
  const { id } = useCase();
  const [view, setView] = useState<keyof typeof VIEWS>("events");
  const { cursor: offset = 0, buttons } = usePaging<number>(view, "events");
  const args = { case_id: id, ...VIEWS[view].args, offset, limit: PAGE_SIZE };
  const loading = useData(
    JSON.stringify([view, args]),
    async (signal) => ({ shown: view, ...(await callAndWait<TimelinePage>("case_timeline", args, signal)) }),
    LIVE,
  );
  const options = { events: "Events", unclear: "Unclear", hidden: "Hidden", custody: "Custody" };
  const actions = (
    <>
      <Switch label="What to show" value={view} options={options} onChange={setView} />
      {may("case_event") && <DialogButton label="Add an event">{(close) => <EventForm onDone={close} />}</DialogButton>}
    </>
  );
  return (
    <Card title="Timeline" actions={actions}>
      <Loaded from={loading}>
        {({ shown, totals, ...page }) => {
          const { lists, empty } = VIEWS[shown];
          const entries = lists.flatMap((list) => page[list]);
          const next = lists.some((list) => totals[list] > offset + PAGE_SIZE) ? offset + PAGE_SIZE : null;
          return (
            <>
              {shown === "events" && totals.unread > 0 && (
                <p class="callout warn">
                  Dates in {counted(totals.unread, "file")} are not listed{namesOf(page.unread, totals.unread)}.
                </p>
              )}
              {shown === "events" && totals.ambiguous > 0 && (
                <p class="callout warn">
                  {counted(totals.ambiguous, "date")} could mean more than one day. Settle them under Unclear, or edit
                  the case to set its date order.
                </p>
              )}
              {entries.length === 0 && (
                <Empty title={empty}>
                  {shown === "events" && "Dates in the evidence, linked payments and your own events appear here."}
                </Empty>
              )}
              <ol class="entries whole">
                {entries.map((one) => (
                  <Entry key={one.id} of={one} />
                ))}
              </ol>
              {buttons(next, ["Earlier", "Later"])}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
