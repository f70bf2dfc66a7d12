import { Buffer } from "node:buffer";
import mime from "mime/lite";
import PostalMime, { decodeWords, type Email } from "postal-mime";
import { DAY, isoTime, MINUTE } from "../../../../lib/clock.ts";
import { htmlText } from "./html.ts";
import { type Attachment, LOCKED, type Reading, type TextCounter } from "./reading.ts";

const SHOWN = ["From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject"];
const [CR, LF] = [0x0d, 0x0a];
const BEFORE_HEADERS = new Set([0xef, 0xbb, 0xbf, CR, LF]);

/** Returns the time of sending in the sender's own zone, since that decides which day "tomorrow" is. */
export function sentAt(written = ""): string | undefined {
  if (Number.isNaN(Date.parse(written))) return undefined;
  const date = isoTime(Date.parse(written));
  if (!/^\d{4}-/.test(date)) return undefined;
  // The zone may be a name, such as PDT, so it is taken from how far the sender's clock was from UTC.
  const [clock = ""] = /^.*?\d:\d\d(?::\d\d)?(?: ?[ap]m)?(?: \d{4}\b)?/i.exec(written) ?? [];
  const shown = Date.parse(`${clock.replace(/(?<=\d)T/, " ")} GMT`);
  const ahead = Math.round((shown - Date.parse(date)) / MINUTE);
  if (!(Math.abs(ahead) < DAY / MINUTE)) return `${date.slice(0, 19)}+00:00`;
  return `${isoTime(shown).slice(0, 19)}${ahead < 0 ? "-" : "+"}${isoTime(Math.abs(ahead) * MINUTE).slice(11, 16)}`;
}

/** Some senders put only "view this in a browser" in the plain part. */
function bodyOf({ text = "", html = "" }: Email): string {
  const shown = htmlText(html);
  return shown.length > 2 * text.trim().length ? shown : text.replace(/\r\n?/g, "\n").trim();
}

/** The sender chooses the name, so any path in it is dropped. */
export function attachmentName(given: string | null | undefined, mediaType: string, index: number): string {
  return given?.split(/[/\\]/).at(-1) || `attachment-${index + 1}.${mime.getExtension(mediaType) ?? "bin"}`;
}

/** Gives the headers that people read, an empty line, and the body. A header's key is in lower case. */
export function mailText(headers: { key: string; value: string }[], attachments: Attachment[], body: string): string {
  const lines = SHOWN.flatMap((name) =>
    headers.filter(({ key }) => key === name.toLowerCase()).map(({ value }) => `${name}: ${decodeWords(value)}`),
  );
  if (attachments.length > 0) lines.push(`Attachments: ${attachments.map(({ filename }) => filename).join(", ")}`);
  return `${lines.join("\n")}\n\n${body}`;
}

/** The parser ends a line only at a line feed. Other mail is left alone, since an attachment may be raw bytes. */
function withLineFeeds(message: Uint8Array): Uint8Array {
  const end = message.findIndex((byte) => byte === CR || byte === LF);
  if (message.subarray(end).find((byte) => byte !== CR) === LF) return message;
  return Buffer.from(Buffer.from(message).toString("latin1").replace(/\r\n?/g, "\n"), "latin1");
}

export async function readMail(bytes: Uint8Array, countText: TextCounter): Promise<Reading> {
  const start = bytes.findIndex((byte) => !BEFORE_HEADERS.has(byte));
  const email = await PostalMime.parse(withLineFeeds(bytes.subarray(start)), { forceRfc822Attachments: true });
  const attachments = email.attachments.map(({ filename, mimeType, content }, index) => ({
    filename: attachmentName(filename, mimeType, index),
    bytes: new Uint8Array(content as ArrayBuffer),
  }));
  const header = (name: string): string => email.headers.find(({ key }) => key === name)?.value ?? "";
  return {
    texts: [countText(mailText(email.headers, attachments, bodyOf(email)))],
    attachments,
    writtenAt: sentAt(header("date")),
    ...(/^multipart\/encrypted|enveloped-data/i.test(header("content-type")) && LOCKED),
  };
}
