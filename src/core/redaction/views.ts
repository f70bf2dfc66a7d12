import type { Span } from "./multi-string-matcher.ts";

/** A way to read text with some of its pieces replaced by shorter ones. */
interface View {
  pieces: RegExp;
  read(piece: string): string;
}

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'" };

const fromHex = (digits: string): string => String.fromCodePoint(Number.parseInt(digits, 16));

/** Without the escapes of URLs, JSON and HTML, since no two encoders agree on which characters need one. */
export const UNESCAPED: View = {
  pieces: /%[\da-fA-F]{2}|\\{1,2}u[\da-fA-F]{4}|&(?:#\d{1,6}|#x[\da-fA-F]{1,5}|amp|lt|gt|quot|apos);/g,
  read(piece) {
    if (piece[0] === "%") return fromHex(piece.slice(1));
    if (piece[0] === "\\") return fromHex(piece.slice(-4));
    if (piece[2] === "x") return fromHex(piece.slice(3));
    return ENTITIES[piece] ?? String.fromCodePoint(Number.parseInt(piece.slice(2), 10));
  },
};

/** Without line breaks, be they real or written as in JSON. */
const UNWRAPPED: View = { pieces: /[\r\n]|\\[rn]/g, read: () => "" };

export function decodeWith({ pieces, read }: View, text: string): string {
  return text.replace(pieces, read);
}

/** What `find` finds in a view of the text, as spans of the text itself. Nothing, if the view changes nothing. */
function findThrough(view: View, text: string, find: (seen: string) => Span[]): Span[] {
  const seen = decodeWith(view, text);
  const spans = seen.length === text.length ? [] : find(seen);
  if (spans.length === 0) return spans;
  const [starts, ends] = [new Uint32Array(seen.length), new Uint32Array(seen.length)];
  let [from, to] = [0, 0];
  const step = (taken: number, given: number): void => {
    for (const last = to + given; to < last; to++) {
      starts[to] = from;
      ends[to] = from + taken;
    }
    from += taken;
  };
  for (const { 0: piece, index } of text.matchAll(view.pieces)) {
    while (from < index) step(1, 1);
    step(piece.length, view.read(piece).length);
  }
  while (from < text.length) step(1, 1);
  return spans.map(([start, end]) => [starts[start] ?? 0, ends[end - 1] ?? 0]);
}

// Mail, PEM and the `base64` and `xxd` commands break encoded text into lines.
const WRAPPED = /[\n\\](?<=[A-Za-z\d+/]{60}\r?[\n\\])/;
// As in a URL that is the parameter of another.
const ESCAPED_TIMES = 2;

function findInPart(text: string, find: (seen: string) => Span[], escapes = ESCAPED_TIMES): Span[] {
  let spans = find(text);
  if (text.length > 60 && WRAPPED.test(text)) spans = spans.concat(findThrough(UNWRAPPED, text, find));
  if (escapes === 0) return spans;
  return spans.concat(findThrough(UNESCAPED, text, (seen) => findInPart(seen, find, escapes - 1)));
}

const PART_CHARS = 250_000;
/** A character that is escaped twice over takes fewer than this many. */
const ESCAPED_CHARS = 100;

/**
 * What `find` finds in the text as it is, without its line breaks, and with its escapes undone. `longest` is the most
 * that it can match. A long text is read in parts that overlap, since each view is a copy of what it reads.
 */
export function findInViews(text: string, longest: number, find: (seen: string) => Span[]): Span[] {
  const margin = longest * ESCAPED_CHARS;
  const size = Math.max(PART_CHARS, 10 * margin);
  if (text.length <= size) return findInPart(text, find);
  const spans: Span[] = [];
  for (let own = 0; own < text.length; own += size) {
    const from = Math.max(0, own - margin);
    for (const [start, end] of findInPart(text.slice(from, own + size + margin), find))
      if (from + start >= own && from + start < own + size) spans.push([from + start, from + end]);
  }
  return spans;
}
