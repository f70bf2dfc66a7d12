import type { Caller } from "../../../core/caller.ts";
import type { Feature, Services } from "../../../core/feature.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { MINUTE } from "../../../lib/clock.ts";
import type { CaseRef } from "../cases/case-table.ts";
import type { SourceFile } from "../sources/source-file.ts";
import { evidenceAnnotate } from "../tools/evidence-annotate.ts";
import { evidenceErase } from "../tools/evidence-erase.ts";
import { evidenceIngest } from "../tools/evidence-ingest.ts";
import { evidenceList } from "../tools/evidence-list.ts";
import { evidenceRead } from "../tools/evidence-read.ts";
import { evidenceSearch } from "../tools/evidence-search.ts";
import { evidenceUnlock } from "../tools/evidence-unlock.ts";
import { evidenceVerify } from "../tools/evidence-verify.ts";
import type { EvidenceItem, EvidencePage, EvidenceParts, EvidencePorts, EvidenceProblem, Ingested } from "./parts.ts";
import { existingRow, hasInterruptedWork, holdersIn, pagesOf, requireRow, rowsOf, toItem } from "./rows.ts";

/** What other features may do with evidence. The holder of a `CaseRef` has already passed the access check. */
export interface Evidence {
  /** Ingests a file, and returns its item followed by those of any attachments. */
  add(into: CaseRef, file: SourceFile, context: CallContext, password?: string): Promise<Ingested[]>;
  /** Reads whatever of the case's items is still waiting to be read. */
  finishReading(of: CaseRef, signal: AbortSignal): Promise<void>;
  /** Returns the case's items, oldest first. */
  list(of: CaseRef): EvidenceItem[];
  /** Throws `not_found` for an item that the caller cannot see. */
  require(caller: Caller, id: string): EvidenceItem;
  /** Returns each of the case's items with the items that it came in. An empty id means that it came by itself. */
  holders(of: CaseRef): Map<string, string[]>;
  pages(item: EvidenceItem): Iterable<EvidencePage>;
  open(item: EvidenceItem): Promise<ReadableStream<Uint8Array>>;
  verify(of: CaseRef, context: CallContext): Promise<EvidenceProblem[]>;
  /** Removes every item with its text, leaving only hashes in the chronicle. Gives their number. */
  eraseAll(of: CaseRef, context: CallContext): Promise<number>;
}

export function createEvidence(services: Services, ports: EvidencePorts): Evidence & Feature {
  const parts: EvidenceParts = { ...services, ...ports };
  const { db } = services.host;
  const tools = [evidenceIngest, evidenceSearch, evidenceRead, evidenceAnnotate, evidenceList, evidenceVerify];
  return {
    tools: [...tools, evidenceUnlock, evidenceErase].map((define) => define(parts)),
    jobs: [
      {
        name: "finish-evidence",
        everyMs: MINUTE,
        dueAt: () => (hasInterruptedWork(services.host) ? 0 : undefined),
        async run(_lock, signal) {
          if (hasInterruptedWork(services.host))
            await (await import("./intake.ts")).finishInterruptedWork(parts, signal);
        },
      },
    ],
    add: async (into, file, { caller, signal }, password) =>
      (await import("./intake.ts")).addFile({ ...parts, into, caller, signal, password }, file),
    finishReading: async (of, signal) => (await import("./intake.ts")).finishReading(parts, of, signal),
    list: (of) => rowsOf(db, of).map(toItem),
    require: (caller, id) => toItem(requireRow(parts, caller, id, "read")),
    holders: (of) => holdersIn(db, of),
    pages: ({ id }) => pagesOf(db, id),
    open: async ({ id }) => (await import("./originals.ts")).openOriginal(services.host, existingRow(db, id)),
    verify: async (of, context) => (await import("./verify.ts")).verify(parts, of, context),
    eraseAll: async (of, { caller }) => (await import("./erase.ts")).eraseCase(parts, of, caller.user),
  };
}
