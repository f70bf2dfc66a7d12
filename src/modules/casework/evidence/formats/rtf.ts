import { Buffer, isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { isWorthKeeping, type Reading, type TextCounter } from "./reading.ts";

/**
 * A control word with its number, an escaped byte, a control symbol, a brace, or a run of text. The space that ends a
 * control word is no text, even where an editor has made it a no-break space.
 */
const TOKEN = /\\([a-z]+)(-?\d+)?(?: |\xc2\xa0)?|\\'([\da-f]{2})|\\(.)|([{}])|([^\\{}\r\n]+)/gis;

const words = (list: string): Set<string> => new Set(list.split(" "));
/** These groups hold no text of the document. */
const UNSEEN = words("fonttbl colortbl stylesheet info fldinst nonshppict pict objdata ftnsep ftnsepc xe tc sn sv");
/** A group that is marked `\*` may be passed over, but these have something to read. */
const OPTIONAL_BUT_SEEN = words("shppict shpinst annotation footnote");
const ASIDES = /^(?:(header|footer)[lrf]?|(footnote)|(annotation))$/;

const CHARACTERS = new Map(
  Object.entries({
    ...{ par: "\n", line: "\n", row: "\n", sect: "\n", page: "\n", "\n": "\n", "\r": "\n" },
    ...{ tab: "\t", cell: "\t", nestcell: "\t", emdash: "—", endash: "–", bullet: "•", emspace: " ", enspace: " " },
    ...{ lquote: "‘", rquote: "’", ldblquote: "“", rdblquote: "”", "~": "\u00a0", _: "-" },
  }),
);

/** The code page of each `\fcharset` that has one of its own. */
const CHARSETS: Record<number, number> = {
  ...{ 0: 1252, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258 },
  ...{ 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250 },
};

function decode(bytes: string, codePage: number): string {
  const name = codePage === 10000 ? "macintosh" : `cp${codePage}`;
  return iconv.decode(Buffer.from(bytes, "latin1"), iconv.encodingExists(name) ? name : "cp1252");
}

/** What a group inherits from the one around it. */
interface Group {
  unseen?: boolean;
  deleted?: boolean;
  font?: number;
  /** How many characters follow each `\u`, for readers that know no Unicode. */
  fallbacks: number;
  picture?: { extension?: string; hex: string[] };
  /** It is written when the group ends, and is not inherited. */
  closing?: string;
}

export function readRtf(bytes: Uint8Array, countText: TextCounter): Reading {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
  // Word processors escape all but ASCII. Text editors and templates write it as UTF-8, whatever the code page.
  const hasUtf8Runs = isUtf8(bytes);
  const pieces: string[] = [];
  const pictures: NonNullable<Group["picture"]>[] = [];
  const fontPages = new Map<number | undefined, number | undefined>();
  const outer: Group[] = [];
  let group: Group = { fallbacks: 1 };
  let [codePage, toSkip, isOptional, inDeletion] = [1252, 0, false, false];
  let defaultFont: number | undefined;
  // Bytes wait here until a control word, since one character may take two of them.
  let waiting = "";

  const write = (text: string | undefined): void => {
    if (!text || group.unseen) return;
    if (inDeletion !== Boolean(group.deleted)) pieces.push(inDeletion ? "]" : "[deleted: ");
    inDeletion = Boolean(group.deleted);
    pieces.push(countText(text));
  };

  const writeWaiting = (): void => {
    if (waiting) write(decode(waiting, fontPages.get(group.font ?? defaultFont) ?? codePage));
    waiting = "";
  };

  const obey = (word: string, number: number | undefined): void => {
    if (word === "pict" && !group.unseen) {
      group.picture = { hex: [] };
      pictures.push(group.picture);
    } else if (isOptional && !OPTIONAL_BUT_SEEN.has(word)) group.picture = undefined;
    if (UNSEEN.has(word) || (isOptional && !OPTIONAL_BUT_SEEN.has(word))) group.unseen = true;
    if (group.picture && /^(?:png|jpeg)blip$/.test(word)) group.picture.extension = word.slice(0, -4);
    if (word === "mac") codePage = 10000;
    if (word === "ansicpg") codePage = number ?? codePage;
    if (word === "deff") defaultFont = number;
    if (word === "f") group.font = number;
    if (word === "plain") [group.font, group.deleted] = [undefined, false];
    if (word === "fcharset") fontPages.set(group.font, CHARSETS[number ?? 0]);
    if (word === "deleted") group.deleted = number !== 0;
    if (word === "uc") group.fallbacks = number ?? 1;
    if (word === "u") toSkip = group.fallbacks;
    const aside = ASIDES.exec(word)?.slice(1).join("");
    if (aside) group.closing = /^(?:header|footer)$/.test(aside) ? "]\n" : "]";
    write(aside ? ` [${aside}: ` : word === "u" ? String.fromCharCode(number ?? 0xfffd) : CHARACTERS.get(word));
  };

  const tokens = new RegExp(TOKEN);
  tokens.lastIndex = source.indexOf("{");
  for (let token = tokens.exec(source); token; token = tokens.exec(source)) {
    const [, word, number, hex, symbol = "", brace, run] = token;
    const text = run ?? (hex ? String.fromCharCode(Number.parseInt(hex, 16)) : /[\\{}]/.exec(symbol)?.[0]);
    if (text) {
      group.picture?.hex.push(text);
      if (run && hasUtf8Runs && /[\x80-\xff]/.test(run)) {
        writeWaiting();
        write(Buffer.from(run, "latin1").toString().slice(toSkip));
      } else if (!group.unseen) waiting += text.slice(toSkip);
      toSkip = Math.max(0, toSkip - text.length);
      continue;
    }
    writeWaiting();
    toSkip = 0;
    if (brace === "{") {
      outer.push(group);
      group = { ...group, closing: undefined };
    } else if (brace) {
      write(group.closing);
      group = outer.pop() ?? group;
      if (outer.length === 0) break;
    } else if (word === "bin") tokens.lastIndex += Math.max(0, Number(number ?? 0));
    else obey(word ?? symbol, number === undefined ? undefined : Number(number));
    isOptional = symbol === "*";
  }
  writeWaiting();

  const text = `${pieces.join("")}${inDeletion ? "]" : ""}`.replace(/\t\n/g, "\n").replace(/\n\]/g, "]").trim();
  const attachments = pictures
    .filter(({ extension }) => extension)
    .map(({ extension, hex }, index) => ({
      filename: `image${index + 1}.${extension}`,
      bytes: new Uint8Array(Buffer.from(hex.join("").replaceAll(" ", ""), "hex")),
    }))
    .filter(({ bytes }) => isWorthKeeping(bytes, text !== ""));
  return { texts: [text], attachments, ...(outer.length > 0 && { status: "damaged", reason: "Its end is missing." }) };
}
