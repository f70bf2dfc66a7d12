import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { type CaseFile, mayReadStatements, type Place, passwords } from "./context.ts";
import { FileActions, FileLink, Unlock } from "./file-actions.tsx";
import { ReadAsStatement } from "./statements.tsx";

interface Read extends CaseFile {
  media_type: string;
  text_status: string;
  text: string;
  reason?: string;
  pages?: number;
  holds?: CaseFile[];
  holds_total?: number;
  next_part: number | null;
  model_made: boolean;
  ocr?: boolean;
}

/** The hub's own reasons for these speak of its tools. */
const UNREAD: Record<string, string> = {
  locked: "This file needs a password.",
  unsupported: "Spine keeps this kind of file, but cannot read it. To search it, add a PDF copy as well.",
};

const takesPassword = ({ media_type }: Read): boolean =>
  may("evidence_unlock") && ["application/pdf", "application/zip"].includes(media_type);

function Picture({ file, page }: { file: Read; page: number }): VNode {
  type Drawn = { no_image?: string; content?: { type: string; mimeType?: string; data?: string }[] };
  const { id, filename, pages } = file;
  const drawn = useTool<Drawn>("evidence_read", { id, page, image: true, password: passwords.get(id) });
  return (
    <div class="stack">
      <Loaded from={drawn}>
        {({ content, no_image = "" }) => {
          const image = content?.find(({ type }) => type === "image");
          const alt = pages ? `Page ${page} of ${filename}` : filename;
          if (image) return <img alt={alt} src={`data:${image.mimeType};base64,${image.data}`} />;
          if (!/password/i.test(no_image)) return <p class="callout warn">It cannot be shown. {no_image}</p>;
          return (
            <>
              <p>To see its pages as pictures, give the password again.</p>
              {takesPassword(file) && <Unlock {...file} />}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

/** A quote is found whatever its line breaks. Without a place, the start is -1. */
function spanIn(text: string, { start = -1, end = -1, quote }: Partial<Place> = {}): [start: number, end: number] {
  const pattern = quote
    ?.replace(/^…|…$/g, "")
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/\s+/g, "\\s+");
  const found = pattern ? new RegExp(pattern).exec(text) : null;
  return found ? [found.index, found.index + found[0].length] : [start, end];
}

function MarkedText({ text, place }: { text: string; place?: Place }): VNode {
  const mark = useRef<HTMLElement>(null);
  const [start, end] = spanIn(text, place);
  useLayoutEffect(() => mark.current?.scrollIntoView({ block: "center" }), [start]);
  if (start < 0) return <p class="prose">{text}</p>;
  return (
    <p class="prose">
      {text.slice(0, start)}
      <mark ref={mark}>{text.slice(start, end)}</mark>
      {text.slice(end)}
    </p>
  );
}

/** One page's text, from the passage at `place` if there is one. */
function Text({ id, page, place }: { id: string; page: number; place?: Place }): VNode {
  const [first, setFirst] = useState(place?.part ?? 0);
  const { cursor: part = first, buttons } = usePaging<number>(String(first), "part");
  return (
    <div class="stack">
      <Loaded from={useTool<Read>("evidence_read", { id, page, part, image: false })}>
        {({ text, ocr, model_made, next_part }) => (
          <>
            {ocr && <p class="callout warn">This text was read from the picture by OCR, and may have mistakes.</p>}
            {model_made && <p class="callout warn">Some of this text is a model's transcription.</p>}
            {part === first && first > 0 && (
              <div>
                <button type="button" onClick={() => setFirst(0)}>
                  Read from the start
                </button>
              </div>
            )}
            <MarkedText text={text} place={part === (place?.part ?? 0) ? place : undefined} />
            {buttons(next_part, ["Back", "Read on"])}
          </>
        )}
      </Loaded>
    </div>
  );
}

function PageTurner({ page, pages, turn }: { page: number; pages: number; turn(to: number): void }): VNode {
  const go = (to: number): void => turn(Math.min(pages, Math.max(1, Math.round(to) || page)));
  return (
    <div class="row pages">
      <button type="button" aria-disabled={page === 1} onClick={() => go(page - 1)}>
        ← Previous
      </button>
      <label>
        Page{" "}
        <input
          type="number"
          min={1}
          max={pages}
          value={page}
          onChange={(event) => go(event.currentTarget.valueAsNumber)}
        />{" "}
        of {pages}
      </label>
      <button type="button" aria-disabled={page === pages} onClick={() => go(page + 1)}>
        Next →
      </button>
    </div>
  );
}

export function Reader({ place, onErased }: { place: Place; onErased(): void }): VNode {
  const { id, filename, page: first = 1 } = place;
  const [page, setPage] = useState(first);
  return (
    <>
      <FileActions id={id} filename={filename} onErased={onErased} />
      <Loaded from={useTool<Read>("evidence_read", { id, page: 1, image: false })}>
        {(file) => {
          const { media_type, text_status, reason, pages = 1, holds = [], holds_total = 0 } = file;
          const isLocked = text_status === "locked";
          return (
            <>
              {reason && <p class="callout warn">{UNREAD[text_status] ?? reason}</p>}
              {isLocked && (takesPassword(file) ? <Unlock {...file} /> : <p>Add an unlocked copy as well.</p>)}
              {holds.length > 0 && (
                <div class="row">
                  <span class="muted">Inside it:</span>
                  {holds.map((held) => (
                    <FileLink key={held.id} id={held.id} filename={held.filename} />
                  ))}
                  {holds_total > holds.length && <span class="muted">and {holds_total - holds.length} more</span>}
                </div>
              )}
              {pages > 1 && <PageTurner page={page} pages={pages} turn={setPage} />}
              {!isLocked && (
                <div class="reader" key={page}>
                  {/^image\/|\/pdf$/.test(media_type) && <Picture file={file} page={page} />}
                  <Text id={id} page={page} place={page === first ? place : undefined} />
                </div>
              )}
              {mayReadStatements() && text_status === "ok" && /pdf|csv|excel|spreadsheet/.test(media_type) && (
                <ReadAsStatement id={id} filename={filename} />
              )}
            </>
          );
        }}
      </Loaded>
    </>
  );
}
