import { emit } from "../../api/events.ts";
import { failureOf, removeUpload, upload } from "../../api/request.ts";
import { ACTION_DONE } from "../../api/use-data.ts";
import { announce } from "../../state/notices.ts";
import { Store } from "../../state/store.ts";
import { counted } from "../../ui/format.ts";
import { call } from "./call.ts";
import { type CaseFile, mayReadStatements } from "./context.ts";
import { readStatement } from "./statements.tsx";

interface Ingested {
  items: (CaseFile & { duplicate: boolean })[];
  skipped: { filename: string; reason: string }[];
}

/** The files that wait, the first of which is being added. The queue goes on when the person leaves the case's page. */
export const queue = new Store<{ caseId: string; file: File }[]>([]);

/** A failure stays until the person dismisses it. */
export const failures = new Store<{ caseId: string; text: string }[]>([]);

function fail(caseId: string, text: string): void {
  failures.set([...failures.value, { caseId, text }]);
}

async function ingest(caseId: string, file: File): Promise<Ingested> {
  const id = await upload(file);
  try {
    return await call<Ingested>("evidence_ingest", { case_id: caseId, upload: id });
  } finally {
    // Otherwise a second copy would stay for a day, also after the evidence is erased.
    await removeUpload(id).catch(() => undefined);
  }
}

function refusalOf(file: File, error: unknown): Ingested {
  const { type, message } = failureOf(error);
  // A browser reports a dropped folder as a failure of the network.
  const reason = type === "offline" ? "It could not be sent. For a folder, choose the files in it." : message;
  return { items: [], skipped: [{ filename: file.name, reason }] };
}

/** Adds the queued files one at a time. One that fails does not stop the rest. */
async function work(): Promise<void> {
  const working = new AbortController();
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: working.signal });
  let [added, known, failed] = [0, 0, 0];
  for (let next = queue.value[0]; next; next = queue.value[0]) {
    const { caseId, file } = next;
    const { items, skipped } = await ingest(caseId, file).catch((error) => refusalOf(file, error));
    for (const { filename, reason } of skipped) fail(caseId, `${filename} was not added. ${reason}`);
    const fresh = items.filter(({ duplicate }) => !duplicate);
    for (const item of mayReadStatements() ? fresh : []) {
      await readStatement(caseId, item).catch((error) =>
        fail(caseId, `${item.filename} was added, but not checked for payments. ${failureOf(error).message}`),
      );
    }
    [added, known, failed] = [added + fresh.length, known + items.length - fresh.length, failed + skipped.length];
    queue.set(queue.value.slice(1));
    emit(ACTION_DONE);
  }
  working.abort();
  const said = [
    `Added ${counted(added, "file")}.`,
    known > 0 && `The case had ${known} already.`,
    failed > 0 && `${failed} could not be added: see the case's page.`,
  ];
  announce(said.filter(Boolean).join(" "));
}

export function enqueue(caseId: string, files: FileList | null): void {
  const wasIdle = queue.value.length === 0;
  queue.set([...queue.value, ...[...(files ?? [])].map((file) => ({ caseId, file }))]);
  if (wasIdle && queue.value.length > 0) void work();
}
