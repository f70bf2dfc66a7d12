import { type Host, yieldToEventLoop } from "../../../core/host/host.ts";
import { analyzeChunks } from "../tasks.ts";
import { chunksOf } from "./chunks.ts";
import { noteOrders, type ProvenOrders } from "./date-order.ts";
import {
  ANALYSES,
  type Analysis,
  type DatedEvent,
  type Finding,
  type Findings,
  type KnownName,
  noFindings,
} from "./findings.ts";
import type { Chunk, ChunkReading } from "./reading/read-chunk.ts";

const CHUNK_CHARS = 32_000;
const NAMES_CARRIED = 500;

export interface Document {
  /** Offsets count from the start of each part. */
  parts: { text: string; page?: number }[];
  /** What "last Friday" is counted from. */
  writtenAt?: string;
  /** How to read 03/04/2024 where the document's other dates do not tell. */
  order?: "dmy" | "mdy";
}

export type Passage = { text: string } & Omit<Document, "parts">;

interface ReadOptions {
  analyses: readonly Analysis[];
  thorough: boolean;
  /** Names from outside the document. */
  earlier?: KnownName[];
  /** How many more findings of each analysis may be kept. Reading uses it up. */
  room?: Record<Analysis, number>;
  signal: AbortSignal;
  onRead?(chars: number): void;
}

export interface DocumentReading {
  findings: Findings;
  omitted: Partial<Record<Analysis, number>>;
  names: KnownName[];
  /** The sums of the positive and of the negative scores. */
  tone: { positive: number; negative: number };
  chars: { english: number; foreign: number };
}

/** Moves a finding from its chunk to its place in the document. */
export function placed<T extends Finding>(finding: T, offset: number, page: number | undefined): T {
  return { ...finding, start: finding.start + offset, end: finding.end + offset, ...(page !== undefined && { page }) };
}

function latestNames(names: KnownName[]): KnownName[] {
  return [...new Map(names.map((one) => [one.name, one])).values()].slice(-NAMES_CARRIED);
}

function assumeOrder(order: Document["order"], proven: ProvenOrders): void {
  if (order) for (const separator of "/.-") proven[separator] ??= [order === "dmy" ? "day_first" : "month_first"];
}

/** Reads chunk by chunk, carrying along the names met so far. */
export async function readDocument(host: Host, document: Document, options: ReadOptions): Promise<DocumentReading> {
  const { analyses, thorough, earlier = [], room, signal } = options;
  const chunks = [];
  const orders: ProvenOrders = {};
  for (const { text, page } of document.parts) {
    for (const chunk of chunksOf(text, CHUNK_CHARS)) {
      noteOrders(chunk.text, orders);
      if (chunks.push({ ...chunk, page }) % 16 === 0) await yieldToEventLoop(host);
    }
  }
  assumeOrder(document.order, orders);

  const whole: DocumentReading = {
    findings: noFindings(),
    omitted: {},
    names: [],
    tone: { positive: 0, negative: 0 },
    chars: { english: 0, foreign: 0 },
  };
  let { writtenAt } = document;
  for (const [index, { text, offset, page }] of chunks.entries()) {
    signal.throwIfAborted();
    const chunk = { text, analyses, thorough, orders, writtenAt, first: index === 0, known: whole.names, earlier };
    const [reading] = (await host.offload(analyzeChunks, [chunk], signal)) as [ChunkReading];
    writtenAt = reading.writtenAt;
    whole.names = latestNames([...whole.names, ...reading.names]);
    whole.chars.english += text.length - reading.foreignChars;
    whole.chars.foreign += reading.foreignChars;
    for (const { type, score = 0 } of reading.findings.sentiment) whole.tone[type] += Math.abs(score);
    for (const analysis of ANALYSES) {
      const found: Finding[] = reading.findings[analysis];
      const kept = found.slice(0, room?.[analysis]);
      if (room) room[analysis] -= kept.length;
      if (kept.length < found.length)
        whole.omitted[analysis] = (whole.omitted[analysis] ?? 0) + found.length - kept.length;
      (whole.findings[analysis] as Finding[]).push(...kept.map((finding) => placed(finding, offset, page)));
    }
    options.onRead?.(text.length);
    // A host without threads has just read the chunk on the main thread, so other calls get a turn.
    await yieldToEventLoop(host);
  }
  return whole;
}

/** Returns the dates of each passage. Short ones go to a thread together, since the trip costs more than reading one. */
export async function datesOfEach(host: Host, passages: Passage[], signal: AbortSignal): Promise<DatedEvent[][]> {
  const options = { analyses: ["timeline"] as const, thorough: true };
  const found: DatedEvent[][] = [];
  const waiting: Chunk[] = [];
  let chars = 0;
  async function readWaiting(): Promise<void> {
    if (waiting.length === 0) return;
    chars = 0;
    for (const { findings } of await host.offload(analyzeChunks, waiting.splice(0), signal))
      found.push(findings.timeline);
    await yieldToEventLoop(host);
  }
  for (const { text, writtenAt, order } of passages) {
    if (chars + text.length > CHUNK_CHARS) await readWaiting();
    if (text.length > CHUNK_CHARS) {
      const document = { parts: [{ text }], writtenAt, order };
      found.push((await readDocument(host, document, { ...options, signal })).findings.timeline);
      continue;
    }
    const orders: ProvenOrders = {};
    noteOrders(text, orders);
    assumeOrder(order, orders);
    waiting.push({ ...options, text, orders, writtenAt, first: true, known: [], earlier: [] });
    chars += text.length;
  }
  await readWaiting();
  return found;
}
