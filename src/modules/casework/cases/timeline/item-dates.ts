import { sha256 } from "../../../../lib/ids.ts";
import { clip, oneLine } from "../../../../lib/json/json.ts";
import type { DatedEvent } from "../../analysis/findings.ts";
import type { Analyzer } from "../../analysis/index.ts";
import { type ChatMessage, chatMessages } from "../../evidence/formats/chat.ts";
import type { EvidenceItem, EvidencePage } from "../../evidence/parts.ts";
import { isBackground, readingsOf } from "./date-rules.ts";
import type { FoundDate } from "./date-table.ts";
import { type MailHeading, type Message, passagesOf, takeHeaders } from "./passages.ts";

const EVENT_CHARS = 300;
const HEADER_CHARS = 100;
const MESSAGES_AT_A_TIME = 250;
const MAIL_TYPES = ["message/rfc822", "application/vnd.ms-outlook"];
/** A sentence with fewer words, such as "Due 3 April 2024", says different things in different files. */
const TELLING_WORDS = 4;
const PAGE_MARK =
  /\b(?:page(?: ?id)?|pg?\.)[ #:]*\d+(?: ?(?:of|\/) ?\d+)?|(?<=\s)\d{1,3}(?:\/| of )\d{1,3}$|\b[a-z]{2,}[-_]?000\d+/gi;
/** A stamp is looked for in this many lines at the top of a page, and at its foot. */
const EDGE_LINES = 2;
const BESIDE_DATE = /\b(?:at|dated?|(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}day)?)\b|[ap]\.?m\b/gi;
const MAY_HOLD_DATE = /\d|day|morrow|night|morning|noon|evening|week|month|year| of /i;

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");

/** Takes a page's number off a line, and with it the time of day, which a fax machine prints anew on each page. */
function unnumbered(line: string): string {
  const rest = line.trim().replace(PAGE_MARK, "");
  return rest === line.trim() ? rest : rest.replace(/\d\d?:\d\d(?::\d\d)?/g, "");
}

/** An event's id comes from what it says, so that its copies share it and a person's changes outlast a new reading. */
function eventId(...fact: (string | undefined)[]): string {
  return `evt_${sha256(JSON.stringify(fact)).slice(0, 16)}`;
}

/** Returns the sentence on one line, cut down around its date. */
function eventText(sentence: string, date: string): string {
  const from = sentence.length > EVENT_CHARS ? Math.max(0, sentence.indexOf(date) - EVENT_CHARS / 2) : 0;
  const start = from > 0 ? sentence.indexOf(" ", from) + 1 : 0;
  return oneLine((start > 0 ? "…" : "") + sentence.slice(start), EVENT_CHARS);
}

/** Whether a day and a time are all that a sentence says, as above a message in a screenshot. */
function isStamp({ event, text, time }: DatedEvent): boolean {
  return time !== undefined && !/\p{L}/u.test(event.replace(oneLine(text), "").replace(BESIDE_DATE, ""));
}

/** Returns a stamp with the text below it, as far as the next stamp. */
function stamped({ event, end }: DatedEvent, text: string, next: DatedEvent | undefined): string {
  const stop = next && isStamp(next) ? text.lastIndexOf("\n", next.start) : text.length;
  const below = text.slice(end, Math.min(stop, end + 2 * EVENT_CHARS)).replace(/^.*/, "");
  return oneLine(`${event} ${below}`, EVENT_CHARS);
}

function mailText({ from, to, subject }: MailHeading, quoted: boolean): string {
  const told = (lead: string, value = ""): string => value.trim() && lead + oneLine(value, HEADER_CHARS);
  const sender = quoted ? `Quoted e-mail${told(" from ", from)}` : `E-mail sent${told(" by ", from)}`;
  return sender + told(" to ", to) + told(": ", subject);
}

type OnPage = Omit<FoundDate, "page" | "model_made" | "ocr">;

interface Written {
  text: string;
  /** The day on which it was written. */
  day: string | undefined;
}

export interface DateFinding {
  analyzer: Analyzer;
  order?: "dmy" | "mdy";
  signal: AbortSignal;
}

/** Finds the events in one item. It is given the pages in order, since a message may run over several. */
export class ItemDates {
  #message: Message = { quoted: false };
  readonly #stamps = new Set<string>();
  readonly #days = new Map<Message, string | undefined>();

  constructor(
    private readonly item: EvidenceItem,
    private readonly finding: DateFinding,
  ) {}

  /** Returns what is known of the item apart from its text. */
  own(): FoundDate[] {
    const { mediaType, writtenAt, sha256 } = this.item;
    if (!writtenAt || !mediaType.startsWith("image/")) return [];
    const taken = { id: eventId(sha256), readings: [writtenAt], event: "Photo taken", text: "", start: 0 };
    return [{ ...taken, quoted: false, page: null, model_made: false, ocr: false }];
  }

  async *of({ text, page, modelMade, ocr = false }: EvidencePage): AsyncGenerator<FoundDate> {
    const messages = chatMessages(text, this.finding.order);
    for await (const found of messages
      ? this.#inChat(text, messages)
      : this.#inText(page ? this.#unstamped(text) : text, modelMade))
      yield { ...found, page: page ?? null, model_made: modelMade, ocr };
  }

  /** Blanks the lines that an earlier page had at its top or foot too. */
  #unstamped(text: string): string {
    const lines = text.split("\n");
    const filled = [...lines.keys()].filter((index) => lines[index]?.trim());
    for (const index of new Set([...filled.slice(0, EDGE_LINES), ...filled.slice(-EDGE_LINES)])) {
      const line = lines[index] ?? "";
      const stamp = lettersOf(unnumbered(line));
      if (this.#stamps.has(stamp)) lines[index] = " ".repeat(line.length);
      else if (/\d/.test(stamp)) this.#stamps.add(stamp);
    }
    return lines.join("\n");
  }

  async #mentionsOfEach(texts: Written[]): Promise<DatedEvent[][]> {
    const { analyzer, order, signal } = this.finding;
    const passages = texts.map(({ text, day }) => ({ text, writtenAt: day, order }));
    const asked = passages.filter(({ text }) => MAY_HOLD_DATE.test(text));
    const dates = await analyzer.dates(asked, signal);
    const found = new Map(asked.map((passage, index) => [passage, dates[index]]));
    return passages.map((passage) => (found.get(passage) ?? []).filter((one) => !isBackground(passage.text, one)));
  }

  async #mentions(text: string, day: string | undefined): Promise<DatedEvent[]> {
    return (await this.#mentionsOfEach([{ text, day }])).flat();
  }

  /** Each message is an event, whole. It is one again on each other day that it speaks of. */
  async *#inChat(text: string, messages: ChatMessage[]): AsyncGenerator<OnPage> {
    const open = messages.some(({ date }) => !date);
    const either = open ? [chatMessages(text, "dmy"), chatMessages(text, "mdy")] : [];
    const bodies = messages.map(({ body, date }) => ({ text: body, day: date?.slice(0, 10) }));
    let mentions: DatedEvent[][] = [];
    for (const [index, { date, stamp, author, body, isPlaceholder, start, bodyStart }] of messages.entries()) {
      const place = index % MESSAGES_AT_A_TIME;
      if (place === 0) mentions = await this.#mentionsOfEach(bodies.slice(index, index + MESSAGES_AT_A_TIME));
      if (isPlaceholder) continue;
      const said = { event: `${author}: ${body}`, quoted: false };
      const fact = [lettersOf(stamp), author, body];
      const readings = date ? [date] : either.flatMap((read) => read?.[index]?.date ?? []);
      yield { ...said, id: eventId(...fact), readings, text: stamp, start: text.indexOf(stamp, start) };
      const day = date?.slice(0, 10);
      for (const mention of mentions[place] ?? []) {
        const readings = readingsOf(mention, day);
        if (readings.every((reading) => reading === day)) continue;
        const id = eventId(...fact, mention.text);
        yield { ...said, id, readings, text: mention.text, start: bodyStart + mention.start };
      }
    }
  }

  async #sentAt({ sent }: MailHeading): Promise<string[]> {
    const [mention] = await this.#mentions(sent, undefined);
    return mention ? readingsOf(mention, undefined).map((day) => (mention.time ? `${day}T${mention.time}` : day)) : [];
  }

  async *#inText(page: string, modelMade: boolean): AsyncGenerator<OnPage> {
    const { mediaType, writtenAt } = this.item;
    const own = writtenAt && !modelMade && MAIL_TYPES.includes(mediaType) ? takeHeaders(page) : undefined;
    if (own) this.#message = { heading: own.heading, quoted: false };
    const first = this.#message;
    const passages = [{ message: first, start: 0, text: "" }, ...passagesOf(own?.body ?? page, first)];
    const texts = new Map<Message, string>();
    for (const { message, text } of passages) texts.set(message, clip((texts.get(message) ?? "") + text, 2000));
    for (const { message, start, text } of passages) {
      const { heading, quoted } = message;
      if (heading && !this.#days.has(message)) {
        const readings = own && writtenAt && message === first ? [writtenAt] : await this.#sentAt(heading);
        this.#days.set(message, readings.length === 1 ? readings[0]?.slice(0, 10) : undefined);
        // A quotation gives the hour in the quoter's time zone, and may not name the sender as the original does.
        const [sent = heading.sent] = readings;
        const opening = lettersOf((texts.get(message) ?? "").replace(/^\s*Subject: .*/, "")).slice(0, 40);
        const id = eventId(sent.slice(0, 10), sent.slice(14, 16), opening || this.item.sha256);
        yield { id, readings, event: mailText(heading, quoted), text: heading.sent, start: heading.sentStart, quoted };
      }
      const day = this.#days.get(message);
      const mentions = await this.#mentions(text, day);
      for (const [index, mention] of mentions.entries()) {
        const readings = readingsOf(mention, day);
        const told = isStamp(mention)
          ? {
              readings: readings.map((one) => `${one}T${mention.time}`),
              event: stamped(mention, text, mentions[index + 1]),
            }
          : { readings, event: eventText(mention.event, mention.text) };
        const found = { ...told, text: mention.text, quoted };
        yield { ...found, id: this.#idOf(mention, day, readings, quoted), start: start + mention.start };
      }
    }
    this.#message = passages.at(-1)?.message ?? first;
  }

  /** The same words mean another date in a message of another day or year, so such an id has an ending for that. */
  #idOf(mention: DatedEvent, day: string | undefined, dates: string[], quoted: boolean): string {
    const { type, text, event, readings = [] } = mention;
    const sentence = unnumbered(event);
    const id = eventId(lettersOf(text), lettersOf(sentence));
    const isRelative = type === "relative_date";
    if (day && isRelative) return `${id}-${day}`;
    if (day && readings[0]?.startsWith("--")) return `${id}-${dates[0]?.slice(0, 4) ?? day}`;
    const words = sentence.replace(oneLine(text), "").match(/\p{L}+/gu)?.length ?? 0;
    const isItemsOwn = !day && !quoted && (isRelative || words < TELLING_WORDS);
    return isItemsOwn ? `${id}-${this.item.sha256.slice(0, 8)}` : id;
  }
}
