import { Buffer } from "node:buffer";
import type { Capacity } from "../../../../core/limits.ts";
import { overLimit } from "./reading.ts";

const BLOCK_BYTES = 512 * 1024;
const BYTE_ORDER_MARKS: Record<string, string> = { fffe: "0a00", feff: "000a" };

/** Returns where a full block ends: after a line, else after a word, else at least between two characters of UTF-8. */
function endOf(block: Buffer, newline: Buffer): number {
  for (const mark of newline.length > 1 ? [newline] : [newline, Buffer.from(" ")]) {
    const end = block.lastIndexOf(mark) + mark.length;
    if (end > block.length / 2 && end % mark.length === 0) return end;
  }
  // The second half of a surrogate pair must not be left for the next block.
  if (newline.length > 1) return block.length - ((block.at(newline[0] ? -1 : -2) ?? 0) >> 2 === 0b110110 ? 2 : 0);
  return (
    block.length -
    4 +
    Math.max(
      0,
      block.subarray(-4).findLastIndex((byte) => byte >> 6 !== 0b10),
    )
  );
}

/** Splits a text file into blocks that can each be decoded alone. Every block of UTF-16 gets the byte order mark. */
export async function* blocksOf(stream: AsyncIterable<Uint8Array> | Uint8Array[]): AsyncGenerator<Uint8Array> {
  let held = Buffer.alloc(0);
  for await (const chunk of stream) {
    held = Buffer.concat([held, chunk]);
    while (held.length > BLOCK_BYTES) {
      const wide = BYTE_ORDER_MARKS[held.toString("hex", 0, 2)];
      const end = endOf(held.subarray(0, BLOCK_BYTES), Buffer.from(wide ?? "0a", "hex"));
      yield held.subarray(0, end);
      held = Buffer.concat([held.subarray(0, wide ? 2 : 0), held.subarray(end)]);
    }
  }
  if (held.length > 0) yield held;
}

/** RFC 4155's separator line, and a header after it: some programs do not escape a body's own "From " lines. */
const SEPARATOR = /(?:\r\n?|\n)From (?:\S+ .*\d:\d\d.*|\S*\s?|- .*)(?:\r*\n|\r)(?=[\w-]+:)/g;
/** A carriage return at the end of a chunk may yet be followed by a line feed. */
const FIRST_LINE = /^.*(?:\r*\n|\r(?=.))/;
/** No separator with its first header's name is longer. */
const LOOK_BACK_CHARS = 2000;

function toMessage(pieces: string[]): Uint8Array {
  return Buffer.from(pieces.join("").replace(/^>(>*From )/gm, "$1"), "latin1");
}

/** Yields the messages of a mailbox, holding one at a time in memory. */
export async function* messagesOf(stream: ReadableStream<Uint8Array>, capacity: Capacity): AsyncGenerator<Uint8Array> {
  let pieces: string[] = [];
  let size = 0;
  // This is undefined until the first line has passed, which is a separator whatever its form.
  let rest: string | undefined;
  let first = "";
  for await (const chunk of stream) {
    const text = Buffer.from(chunk).toString("latin1");
    if (rest === undefined) {
      first += text;
      if (!FIRST_LINE.test(first)) continue;
    }
    const [ending = "", ...following] = (rest === undefined ? first.replace(FIRST_LINE, "") : rest + text).split(
      SEPARATOR,
    );
    rest = ending;
    for (const next of following) {
      yield toMessage([...pieces, rest]);
      [pieces, size, rest] = [[], 0, next];
    }
    pieces.push(rest.slice(0, -LOOK_BACK_CHARS));
    size += Math.max(0, rest.length - LOOK_BACK_CHARS);
    rest = rest.slice(-LOOK_BACK_CHARS);
    if (size > capacity.parsedBytes) throw overLimit("One of its messages", capacity, "parsedBytes");
  }
  // The empty line after the last message belongs to the mailbox, as after any other.
  if (rest) yield toMessage([...pieces, rest.replace(/(?<=\n)\r?\n$|(?<=\r)\r$/, "")]);
}
