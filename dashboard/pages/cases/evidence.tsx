import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { Search } from "../../ui/controls.tsx";
import { bytes, counted } from "../../ui/format.ts";
import { Card, Empty } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { type CaseFile, LIVE, mayReadStatements, type Place, useCase } from "./context.ts";
import { FileLink, InExport } from "./file-actions.tsx";
import { Statements } from "./statements.tsx";
import { Upload } from "./upload.tsx";

interface Item extends CaseFile {
  bytes: number;
  text_status: string;
  ocr?: boolean;
}

const UNREAD: Record<string, string> = {
  partial: "partly read",
  scanned: "picture only",
  locked: "needs password",
  unsupported: "not readable",
  empty: "no text",
  pending: "being read",
};

function TextStatus({ text_status, ocr }: Item): VNode {
  if (text_status === "ok") return <Status of="read" tone="good" />;
  if (text_status === "transcribed") return <Status of={ocr ? "read by OCR" : "transcribed"} tone="good" />;
  return <Status of={UNREAD[text_status] ?? text_status} tone="warn" />;
}

/** Marks text that is not the file's own. */
export function TextOrigin({ ocr, model_made }: { ocr?: boolean; model_made?: boolean }): VNode | null {
  return ocr || model_made ? <span class="tag warn">{ocr ? "read by OCR" : "transcription"}</span> : null;
}

function Files(): VNode {
  const { id: case_id, counts } = useCase();
  const { cursor: offset, buttons } = usePaging<number>("", "files");
  type Listed = { items: Item[]; next_offset: number | null };
  return (
    <Loaded from={useTool<Listed>("evidence_list", { case_id, offset, limit: 30 }, LIVE)}>
      {({ items, next_offset }) => (
        <>
          <Table
            rows={items}
            keyOf={({ id }) => id}
            empty={counts.evidence === 0 && <Empty title="No evidence yet" />}
            columns={[
              { name: "File", as: "main", cell: ({ id, filename }) => <FileLink id={id} filename={filename} /> },
              { name: "Text", cell: (item) => <TextStatus {...item} /> },
              { name: "Size", as: "number muted spare", cell: (item) => bytes(item.bytes) },
              { name: "Export", as: "number", cell: (item) => <InExport {...item} /> },
            ]}
          />
          {buttons(next_offset, ["Previous", "Next"])}
        </>
      )}
    </Loaded>
  );
}

interface Found {
  hits: (Place & { passage: string; model_made?: boolean; ocr?: boolean })[];
  files: CaseFile[];
  more: boolean;
  unread: Item[];
  unread_total: number;
}

function Hits({ query }: { query: string }): VNode {
  return (
    <Loaded from={useTool<Found>("evidence_search", { case_id: useCase().id, query, limit: 30 }, LIVE)}>
      {({ hits, files, more, unread, unread_total }) => (
        <>
          {unread_total > 0 && (
            <p class="callout warn">
              Not searched in full, for lack of text: {counted(unread_total, "file")} (
              {unread
                .slice(0, 5)
                .map(({ filename }) => filename)
                .join(", ")}
              {unread_total > 5 && ", …"}).
            </p>
          )}
          {hits.length + files.length === 0 && <Empty title="Not found" />}
          <ul class="entries">
            {files.map((file) => (
              <li key={file.id}>
                <div>
                  <FileLink {...file} /> <span class="tag">file name</span>
                </div>
              </li>
            ))}
            {hits.map(({ passage, model_made, ocr, ...place }) => (
              <li key={`${place.id} ${place.page} ${place.part} ${place.start}`}>
                <div>
                  <FileLink {...place} /> <TextOrigin ocr={ocr} model_made={model_made} />
                </div>
                <p class="muted">{passage}</p>
              </li>
            ))}
          </ul>
          {more && <footer class="row muted">There are more. Add a word to narrow them.</footer>}
        </>
      )}
    </Loaded>
  );
}

export function Evidence(): VNode {
  const [query, setQuery] = useState("");
  return (
    <Card
      title="Evidence"
      actions={may("evidence_search") && <Search label="Search the evidence" onSearch={setQuery} />}
    >
      {may("evidence_ingest") && <Upload />}
      {mayReadStatements() && <Statements />}
      {query ? <Hits query={query} /> : <Files />}
    </Card>
  );
}
