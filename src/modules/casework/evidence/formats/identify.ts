import { Buffer } from "node:buffer";
import type { Verdict } from "./reading.ts";

const HEAD_BYTES = 8192;

export interface Format {
  kind: "pdf" | "office" | "compound" | "mail" | "html" | "rtf" | "picture" | "mailbox" | "text" | "none";
  mediaType: string;
  /** What is known without reading further. */
  verdict?: Verdict;
}

const picture = (type: string): Format => ({
  kind: "picture",
  mediaType: `image/${type}`,
  verdict: { status: "scanned", reason: "It is a picture." },
});

const unsupported = (mediaType: string, reason: string): Format => ({
  kind: "none",
  mediaType,
  verdict: { status: "unsupported", reason },
});

const PDF: Format = { kind: "pdf", mediaType: "application/pdf" };

/** How files begin, as Latin-1. */
const SIGNATURES: [string | RegExp, Format][] = [
  [/^(?:ï»¿)?\s*%PDF-/, PDF],
  ["PK\x03\x04", { kind: "office", mediaType: "application/zip" }],
  ["\xd0\xcf\x11\xe0", { kind: "compound", mediaType: "application/x-ole-storage" }],
  ["\x89PNG", picture("png")],
  ["\xff\xd8\xff", picture("jpeg")],
  [/^GIF8[79]a/, picture("gif")],
  [/^RIFF.{4}WEBP/s, picture("webp")],
  ["II*\0", picture("tiff")],
  ["MM\0*", picture("tiff")],
  [/^.{4}ftyp(?:he[iv][cx]|m[is]f1)/s, picture("heic")],
  [/^(?:ï»¿)?\s*\{\\rtf/, { kind: "rtf", mediaType: "application/rtf" }],
  [/^(?:ï»¿)?From (?:.*\d:\d\d.*|\S* ?)(?:\r\n?|\n)[\w-]+:/, { kind: "mailbox", mediaType: "application/mbox" }],
];

const HTML_START =
  /^(?:ï»¿|ÿþ|þÿ)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*-->\s*)*<(?:!doctype html|html|head|body|table)\b/i;
const UTF_16 = /^(?:ÿþ|þÿ)/;

function isBinary(start: string): boolean {
  const controls = (start.match(/[^ -ÿ\t-\r]/g) ?? []).filter((control) => control !== "\x1b");
  return !UTF_16.test(start) && controls.length > Math.max(start.length / 50, controls.includes("\0") ? 0 : 1);
}

/** A note or receipt that begins with "From:" or "Received:" lacks the headers that programs write. */
function isMail(start: string, extension: string): boolean {
  const headers = start.replace(/^(?:ï»¿)?\s*/, "").split(/\n\r?\n|\r\r(?!\n)/, 1)[0] ?? "";
  if (!/^[\w-]+:/.test(headers)) return false;
  return (
    ["eml", "mht", "mhtml"].includes(extension) ||
    /^(?:message-id|mime-version|return-path|delivered-to):/im.test(headers)
  );
}

/** Identifies a file's format by its content. The name only decides between kinds of text. */
export function identify(head: Uint8Array, filename: string): Format {
  const start = Buffer.from(head.subarray(0, HEAD_BYTES)).toString("latin1");
  const extension = /\.(\w+)$/.exec(filename)?.[1]?.toLowerCase() ?? "";
  const signed = SIGNATURES.find(([mark]) => (typeof mark === "string" ? start.startsWith(mark) : mark.test(start)));
  if (signed) return signed[1];
  if (isMail(start, extension)) return { kind: "mail", mediaType: "message/rfc822" };
  if (extension === "pdf" && start.includes("%PDF-")) return PDF;
  const misnamed: Verdict | undefined = ["pdf", "docx", "xlsx", "odt", "ods"].includes(extension)
    ? { status: "damaged", reason: `It is not the ${extension.toUpperCase()} file that its name says.` }
    : undefined;
  if (isBinary(start)) {
    const unknown = unsupported("application/octet-stream", "Spine does not read this kind of file.");
    return { ...unknown, verdict: misnamed ?? unknown.verdict };
  }
  if (/^x?html?$/.test(extension) || HTML_START.test(start.replaceAll("\0", "")))
    return { kind: "html", mediaType: "text/html" };
  return { kind: "text", mediaType: extension === "csv" ? "text/csv" : "text/plain", verdict: misnamed };
}
