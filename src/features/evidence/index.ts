import type { CallContext } from "../../core/call.ts";
import type { Caller } from "../../core/caller.ts";
import { MINUTE } from "../../core/clock.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { CaseKeeper, CaseRef } from "../cases/index.ts";
import type { Chronicle } from "../chronicle/index.ts";
import type { SourceFile, Sources } from "../sources/index.ts";
import { existingRow, hasLooseEnds, requireRow, rowsOf, toItem } from "./rows.ts";
import { pagesOf } from "./text-rows.ts";
import { evidenceAnnotate } from "./tools/evidence-annotate.ts";
import { evidenceErase } from "./tools/evidence-erase.ts";
import { evidenceIngest } from "./tools/evidence-ingest.ts";
import { evidenceList } from "./tools/evidence-list.ts";
import { evidenceRead } from "./tools/evidence-read.ts";
import { evidenceSearch } from "./tools/evidence-search.ts";
import { evidenceVerify } from "./tools/evidence-verify.ts";

export interface EvidenceItem {
  id: string;
  caseId: string;
  filename: string;
  sha256: string;
  bytes: number;
  mediaType: string;
  evidenceType?: string;
  /** The e-mail or mailbox that it came in. */
  parent?: string;
  /** `ok`, or why there is no text. */
  textStatus: string;
  /** When the document says that it was written or sent, as ISO 8601. */
  writtenAt?: string;
  addedAt: number;
}

export interface EvidencePage {
  /** Absent in a format that has no pages. */
  page?: number;
  text: string;
  modelMade: boolean;
}

export interface Ingested {
  id: string;
  filename: string;
  sha256: string;
  duplicate: boolean;
  text_status: string;
  /** Why some or all of it has no text. */
  reason?: string;
  parent?: string;
  /** The stored copy was damaged or missing, and this one took its place. */
  repaired?: true;
}

export interface EvidenceProblem {
  id: string;
  filename: string;
  problem: string;
}

/** What other features may do with evidence. Whoever holds a `CaseRef` has been checked. */
export interface Evidence {
  /** The file first, then any attachments. */
  add(into: CaseRef, file: SourceFile, context: CallContext): Promise<Ingested[]>;
  /** Oldest first. */
  list(of: CaseRef): EvidenceItem[];
  /** Throws `not_found` for an item that the caller cannot see. */
  require(caller: Caller, id: string): EvidenceItem;
  pages(item: EvidenceItem): Iterable<EvidencePage>;
  open(item: EvidenceItem): Promise<ReadableStream<Uint8Array>>;
  verify(of: CaseRef, context: CallContext): Promise<EvidenceProblem[]>;
  /** Removes every item with its text, leaving only hashes in the chronicle. Gives their number. */
  eraseAll(of: CaseRef, context: CallContext): Promise<number>;
}

interface EvidencePorts {
  cases: CaseKeeper;
  chronicle: Chronicle;
  sources: Sources;
  /** Drops whatever else may quote these items, inside the transaction in progress. With no user, everyone's. */
  erasing(user: string | undefined, ids: string[]): void;
}

export interface EvidenceParts extends Services, EvidencePorts {}

export function createEvidence(services: Services, ports: EvidencePorts): Evidence & Feature {
  const parts: EvidenceParts = { ...services, ...ports };
  const { db } = services.host;
  const tools = [evidenceIngest, evidenceSearch, evidenceRead, evidenceAnnotate, evidenceList, evidenceVerify];
  return {
    tools: [...tools, evidenceErase].map((define) => define(parts)),
    jobs: [
      {
        name: "finish-evidence",
        everyMs: MINUTE,
        dueAt: () => (hasLooseEnds(db) ? 0 : undefined),
        async run(_lease, signal) {
          if (hasLooseEnds(db)) await (await import("./loose-ends.ts")).tieLooseEnds(parts, signal);
        },
      },
    ],
    add: async (into, file, { caller, signal }) =>
      (await import("./intake.ts")).addFile({ ...parts, into, caller, signal }, file),
    list: (of) => rowsOf(db, of).map(toItem),
    require: (caller, id) => toItem(requireRow(parts, caller, id, "read")),
    pages: ({ id }) => pagesOf(db, id),
    open: async ({ id }) => (await import("./originals.ts")).openOriginal(services.host, existingRow(db, id)),
    verify: async (of, context) => (await import("./verify.ts")).verify(parts, of, context),
    eraseAll: async (of, { caller }) => (await import("./erase.ts")).eraseCase(parts, of, caller.user),
  };
}
