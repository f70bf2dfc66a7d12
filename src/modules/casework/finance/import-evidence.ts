import { yieldToEventLoop } from "../../../core/host/host.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import type { EvidenceItem } from "../evidence/parts.ts";
import { importerOf, readBytes, readingOf } from "./import-file.ts";
import type { ImportOptions } from "./options.ts";
import type { FinanceParts } from "./parts.ts";
import { namesBankStatement, showsStatement } from "./read/recognize.ts";
import type { EvidenceOutcome } from "./schemas.ts";
import { ImportRefusal } from "./statement.ts";

const NEVER_STATEMENTS =
  /^(audio|video|message)\/|mbox|outlook|word|presentation|powerpoint|rtf|\/zip|opendocument\.text/;

function bytesOf({ host, evidence }: FinanceParts, item: EvidenceItem): Promise<Uint8Array> {
  return readBytes(host, { name: item.filename, bytes: item.bytes, open: () => evidence.open(item) });
}

/** Up to this size, taking a text from the database holds up no other call. */
const SMALL_BYTES = 64 * 1024;

/** A small text file's stored text says the same as its original, and costs much less than opening that. */
async function contentOf(parts: FinanceParts, item: EvidenceItem): Promise<Uint8Array> {
  const isSmallText = item.mediaType === "text/plain" && item.textStatus === "ok" && item.bytes <= SMALL_BYTES;
  const [page] = isSmallText ? parts.evidence.pages(item) : [];
  return page && !page.modelMade ? new TextEncoder().encode(page.text) : bytesOf(parts, item);
}

/** What an item has of a bank statement. */
export interface StatementFinding {
  /** It was imported as one, or is in a form that can be. */
  importable: boolean;
  /** It is one, and not a bundle that holds some pages of one. */
  whole: boolean;
  /** The pages that show one. A picture with no pages is page 0. */
  pages: number[];
}

/** A file with no text has only its name to go by. */
const NAMED_AS_STATEMENT =
  /(?:bank|account|card|checking|savings)[\W_]*statement|^e?-?statements?[\W_]*\d|stmt|kontoauszug/i;
const PDF = "application/pdf";
const PAGES_AT_A_TIME = 100;

export async function findStatement(
  parts: FinanceParts,
  item: EvidenceItem,
  signal: AbortSignal,
): Promise<StatementFinding | undefined> {
  const { host, evidence } = parts;
  const importable = { importable: true, whole: true, pages: [] };
  if (host.db.get("SELECT 1 FROM finance_statements WHERE evidence_id = ? AND done", item.id)) return importable;
  const pages = new Set<number>();
  let [last, isNamed, hasOwnText] = [-1, false, false];
  const isPrinted = item.mediaType === PDF || item.mediaType.startsWith("image/");
  for (const { page = 0, text, ocr, modelMade } of isPrinted ? evidence.pages(item) : []) {
    if (showsStatement(text)) pages.add(page);
    isNamed ||= namesBankStatement(text);
    hasOwnText ||= pages.has(page) && !ocr && !modelMade;
    if (++last % PAGES_AT_A_TIME === PAGES_AT_A_TIME - 1) await yieldToEventLoop(host);
  }
  const mayBeRead = isPrinted
    ? item.mediaType === PDF && (isNamed || hasOwnText)
    : !NEVER_STATEMENTS.test(item.mediaType);
  const whole = pages.has(1) || pages.size * 2 > last;
  if (mayBeRead && item.bytes <= host.capacity.textBytes) {
    const reading = await readingOf(host, await contentOf(parts, item), { if_unbalanced: "import" }, signal);
    const isLocked = "refused" in reading && reading.question?.argument === "password";
    if (isLocked ? hasOwnText : !reading.doubtful && (whole || pages.size === 0 || !("refused" in reading)))
      return importable;
  }
  if (pages.size > 0 || (isPrinted && last < 0 && NAMED_AS_STATEMENT.test(item.filename)))
    return { importable: false, whole, pages: [...pages] };
  return undefined;
}

const NOT_IMPORTABLE =
  "It shows a bank statement, so it is withheld from exports unless you disclose it. Payments cannot be read safely from a picture or a part of a statement. For those, download the statement from the bank.";

/** Imports an item if it is a statement. With any option but a password given, the person has said that it is one. */
export async function importEvidence(
  parts: FinanceParts,
  id: string,
  { is_statement, ...options }: ImportOptions & { is_statement?: boolean },
  context: CallContext,
): Promise<EvidenceOutcome> {
  const item = parts.evidence.require(context.caller, id);
  const into = parts.cases.require(context.caller, item.caseId, "write");
  if (!is_statement && Object.entries(options).every(([name, value]) => name === "password" || value === undefined)) {
    const found = await findStatement(parts, item, context.signal);
    if (!found) return { status: "not_statement" };
    if (!found.importable) return { status: "shown", message: NOT_IMPORTABLE };
  }
  const delivery = { source: item.filename, into, keep: async () => item.id };
  try {
    const result = await importerOf(parts, await bytesOf(parts, item), delivery, context)(options);
    return { status: "imported", result };
  } catch (error) {
    if (!(error instanceof ImportRefusal)) throw error;
    if (!error.question) return { status: "refused", message: error.message };
    const { argument, choices, labels, advice = "" } = error.question;
    return {
      status: "question",
      message: `${error.message} ${advice}`.trim(),
      question: { argument, choices: choices?.map((value, at) => ({ value, label: labels?.[at] ?? value })) },
    };
  }
}
