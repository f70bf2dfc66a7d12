import { html, raw } from "hono/html";
import { VERSION } from "../../../../core/version.ts";
import { isoTime } from "../../../../lib/clock.ts";
import { inertLine } from "../../../../lib/json/inert.ts";
import type { Source, Undated } from "../schemas.ts";
import type { Listing } from "../timeline/timeline.ts";
import { entryText, isCustody } from "../timeline/wording.ts";
import type { CaseRecord, Exhibit } from "./record.ts";

type Markup = ReturnType<typeof html> | string;

interface Section {
  id: string;
  title: string;
  lead?: string;
  /** Each column's width in per cent, by its heading. */
  columns: Record<string, number>;
  count: number;
  rows: Iterable<Markup[]>;
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** Formats the day, month and year of an ISO date, as far as it has them, in a form that no country misreads. */
function when(date: string): string {
  const [year, month, day] = date.slice(0, 10).split("-");
  return [day && Number(day), MONTHS[Number(month) - 1] ?? month, year].filter(Boolean).join(" ");
}

function moment(date: string): Markup {
  const [, time, zone = ""] = /T(\d\d:\d\d)[\d:.]*(.*)/.exec(date) ?? [];
  const clock = time && html`<small>${time} ${zone === "Z" || zone === "+00:00" ? "UTC" : zone}</small>`;
  return html`<time datetime="${date}">${when(date)}</time>${clock}`;
}

function link({ path, filename }: Pick<Exhibit, "path" | "filename">): Markup {
  return html`<a href="${path.split("/").map(encodeURIComponent).join("/")}"><bdi>${inertLine(filename)}</bdi></a>`;
}

function listed<Item>(items: Listing<Item>, cells: (item: Item) => Markup[]): Pick<Section, "count" | "rows"> {
  function* rows(): Generator<Markup[]> {
    for (const item of items) yield cells(item);
  }
  return { count: items.length, rows: rows() };
}

function sections(record: CaseRecord): Section[] {
  const { details, exhibits, withheld, events, ambiguous, unread, payments, totals, entries, nameOf } = record;
  const file = (id: string | undefined): Markup => {
    const exhibit = exhibits.get(id ?? "");
    return exhibit ? link(exhibit) : "";
  };
  const cite = ({ type, id, evidence_id, page, text, model_made, ocr }: Source, corrected?: boolean): Markup => {
    const number = exhibits.get(evidence_id ?? id)?.number;
    const kind = { document: "", added: "added by hand", payment: "payment", note: `note ${id}`, custody: id }[type];
    const about = [
      number && `item ${number}`,
      page && `page ${page}`,
      kind,
      text && !/\d{4}|\d[-/.]\d+[-/.]\d/.test(text) && `written as "${text}"`,
      model_made && "transcribed by a model",
      ocr && "read by OCR",
      corrected && "corrected by hand",
    ];
    return html`${file(evidence_id ?? id)}<small>${about.filter(Boolean).join(", ")}</small>`;
  };
  const told = ({ event, source, corrected }: Undated): Markup[] => [
    html`<div class="text ${source.type}" dir="auto">${event}</div>`,
    cite(source, corrected),
  ];
  return [
    {
      id: "parties",
      title: "Parties",
      columns: { Name: 50, Role: 50 },
      ...listed(details.parties, ({ name, role = "" }) => [name, role]),
    },
    {
      id: "timeline",
      title: "Timeline",
      lead: "Dates in documents were found by a program, and stand beside the sentence that holds them. Check the source before relying on one. What a person added or corrected is marked. A note is dated when it was written.",
      columns: { Date: 15, Event: 60, Source: 25 },
      ...listed(events, (event) => [moment(event.date), ...told(event)]),
    },
    {
      id: "payments",
      title: "Payments",
      lead: "These were chosen from bank statements as belonging to this case. Money paid out has a minus sign.",
      columns: { Date: 15, Description: 42, Amount: 18, Statement: 25 },
      ...listed(payments, ({ date, description, amount, currency, evidenceId }) => [
        moment(date),
        html`<bdi>${description}</bdi>`,
        `${amount} ${currency ?? ""}`,
        file(evidenceId) || html`<small>Not in this record</small>`,
      ]),
    },
    {
      id: "totals",
      title: "Totals",
      columns: { Currency: 25, Payments: 15, Received: 20, Paid: 20, Net: 20 },
      ...listed(totals, (total) => [
        total.currency ?? `Not stated (${total.account})`,
        String(total.count),
        total.in,
        total.out,
        total.net,
      ]),
    },
    {
      id: "ambiguous",
      title: "Ambiguous dates",
      lead: "The text leaves these open, so they have no place in the timeline.",
      columns: { "As written": 15, Sentence: 60, Source: 25 },
      ...listed(ambiguous, (event) => [event.source.text ?? "", ...told(event)]),
    },
    {
      id: "unread",
      title: "Files not read in full",
      lead: "They are among the originals, but dates in them are missing from the timeline.",
      columns: { File: 50, Why: 50 },
      ...listed(unread, ({ id, reason }) => [file(id), reason.replaceAll("_", " ")]),
    },
    {
      id: "evidence",
      title: "Evidence",
      columns: { Item: 7, "File and SHA-256": 64, Bytes: 14, Added: 15 },
      ...listed([...exhibits.values()], (exhibit) => [
        String(exhibit.number),
        html`${link(exhibit)}${exhibits.has(exhibit.parent ?? "") ? html`, which came in ${file(exhibit.parent)}` : ""}<small><code>${exhibit.sha256}</code></small>${exhibit.transcription && html`<small>${link({ path: exhibit.transcription, filename: "Transcription" })}</small>`}`,
        exhibit.bytes.toLocaleString("en"),
        moment(isoTime(exhibit.addedAt)),
      ]),
    },
    {
      id: "withheld",
      title: "Withheld",
      lead: "The case holds these files too. They were left out of this record.",
      columns: { "File and SHA-256": 64, Bytes: 14, Why: 22 },
      ...listed(withheld, ({ filename, sha256, bytes, reason, inside }) => [
        html`<bdi>${inertLine(filename)}</bdi>${inside > 0 ? `, with ${inside} inside it` : ""}<small><code>${sha256}</code></small>`,
        bytes.toLocaleString("en"),
        reason,
      ]),
    },
    {
      id: "custody",
      title: "Custody",
      lead: "What Spine itself recorded about this case and its files.",
      columns: { When: 15, Step: 60, Entry: 25 },
      ...listed(entries.filter(isCustody), (entry) => [
        moment(entry.at),
        html`<bdi>${entryText(entry, nameOf)}</bdi><small>${file(entry.entity_id)}</small>`,
        html`<code>${entry.id}</code><small><code>${entry.hash.slice(0, 16)}…</code></small>`,
      ]),
    },
  ];
}

const REPORT_STYLE = `
:root { color-scheme: light; --ink: #1c2330; --soft: #566072; --rule: #d9dde4; --accent: #1f4e79; }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 62rem; padding: 3rem 1.5rem; color: var(--ink); background: #fff;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: anywhere; }
h1, h2 { font-family: Georgia, "Times New Roman", serif; font-weight: 600; line-height: 1.2; }
h1 { font-size: 2.1rem; margin: .3rem 0 1rem; }
h2 { font-size: 1.35rem; margin: 2.6rem 0 .5rem; padding-bottom: .35rem; border-bottom: 2px solid var(--ink); }
a { color: var(--accent); }
code { font: .8rem ui-monospace, Menlo, Consolas, monospace; }
small, dt, .lead, footer { color: var(--soft); }
small { display: block; font-size: .8rem; }
.kicker { margin: 0; color: var(--accent); font-size: .8rem; font-weight: 600; letter-spacing: .09em; text-transform: uppercase; }
.lead { margin: .4rem 0 .8rem; font-size: .9rem; }
.text { white-space: pre-wrap; }
dl { display: flex; flex-wrap: wrap; gap: .6rem 2.4rem; margin: 1.2rem 0; }
dt { font-size: .8rem; }
dd { margin: 0; font-weight: 600; }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.2rem; margin-top: 1.2rem; font-size: .9rem; }
.verdict { padding: .7rem 1rem; border-left: 4px solid #2b7a4b; background: #f0f7f2; }
.verdict.damaged { border-color: #b3261e; background: #fcefee; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: .9rem; }
th { color: var(--soft); font-size: .75rem; letter-spacing: .05em; text-align: left; text-transform: uppercase; }
th, td { padding: .45rem .8rem .45rem 0; border-bottom: 1px solid var(--rule); vertical-align: top; }
td { font-variant-numeric: tabular-nums; }
td:first-child { font-weight: 600; }
td:first-child small { font-weight: 400; }
.note { font-style: italic; }
footer { margin-top: 3rem; font-size: .8rem; }
@page { margin: 18mm 16mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif; } }
@media print {
  html { font-size: 13px; }
  body { max-width: none; padding: 0; font-size: 1rem; }
  nav { display: none; }
  a { color: inherit; text-decoration: none; }
  tr, .verdict { break-inside: avoid; }
  h2, .lead { break-after: avoid; }
}
`;

function verdict({ problems }: CaseRecord): Markup {
  if (problems.length === 0) {
    return html`<p class="verdict">When this record was made, every original matched the checksum taken when it came in, and the chain of custody was unbroken. <a href="#verifying">You can check both yourself.</a></p>`;
  }
  const listed = problems.map((problem) => html`<li>${inertLine(problem)}</li>`);
  return html`<div class="verdict damaged"><strong>This record is damaged.</strong><ul>${listed}</ul></div>`;
}

function heading(record: CaseRecord): Markup {
  const { id, title, case_type, status, description, created_at } = record.details;
  const facts = {
    Case: id,
    Type: case_type,
    Status: status,
    Opened: `${when(created_at)} (UTC)`,
    Exported: `${when(isoTime(record.exportedAt))} (UTC) by ${record.exportedBy}`,
  };
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${raw(REPORT_STYLE)}</style></head>
<body><header><p class="kicker">Case record</p><h1 dir="auto">${title}</h1>
${description && html`<p class="text" dir="auto">${description}</p>`}
<dl>${Object.entries(facts).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
${verdict(record)}`;
}

function ending({ head, notesLeftOut, hiddenEvents }: CaseRecord): Markup {
  return html`<h2 id="verifying">Verifying this record</h2>
<p>In the unpacked folder, <code>sha256sum -c SHA256SUMS</code> checks every file, and <code>node verify.mjs</code> checks the chain of custody. Neither needs Spine. <a href="README.txt">README.txt</a> gives the method, and what it does not prove.</p>
<p>The chain ends in <code>${head}</code>. Compare that with a copy that reached you by another route.</p></main>
<footer>Made with Spine ${VERSION}.${notesLeftOut ? " Notes were left out of this export." : ""}${hiddenEvents > 0 ? ` Events hidden from the timeline: ${hiddenEvents}.` : ""}</footer></body></html>
`;
}

/** Yields the report a row at a time. The page loads nothing and runs nothing. */
export function* report(record: CaseRecord): Generator<string> {
  const shown = sections(record).filter(({ count }) => count > 0);
  const links = shown.map(({ id, title, count }) => html`<a href="#${id}">${title} (${count})</a>`);
  yield `${heading(record)}${html`<nav>${links}</nav></header><main>`}`;
  for (const { id, title, lead, columns, rows } of shown) {
    const heads = Object.entries(columns).map(([name, width]) => html`<th style="width:${width}%">${name}</th>`);
    yield `${html`<h2 id="${id}">${title}</h2>${lead && html`<p class="lead">${lead}</p>`}<table><thead><tr>${heads}</tr></thead><tbody>`}`;
    for (const cells of rows) yield `${html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`}\n`;
    yield "</tbody></table>";
  }
  yield `${ending(record)}`;
}
