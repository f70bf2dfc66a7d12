import fc from "fast-check";
import { expect, test } from "vitest";
import { MACHINE_CAPACITY } from "../../../../core/limits.ts";
import { piecesOf } from "../text-store.ts";
import { blocksOf, messagesOf } from "./splitting.ts";

function streamOf(bytes: Buffer, size: number) {
  const count = Math.ceil(bytes.length / size);
  return ReadableStream.from(Array.from({ length: count }, (_, at) => bytes.subarray(at * size, (at + 1) * size)));
}

async function decoded(pieces: AsyncIterable<Uint8Array>, encoding = "utf-8") {
  const texts: string[] = [];
  for await (const piece of pieces) texts.push(new TextDecoder(encoding).decode(piece));
  return texts;
}

const words = fc.array(fc.constantFrom("rent", " ", "\n", "😀", "押金", "ਅĀ"), { minLength: 1, maxLength: 6 });

test("a mailbox gives its messages back exactly, however its bytes arrive", async () => {
  const line = fc.constantFrom("", "Text", "From here on", ">From there", "Note: x", "é".repeat(1500));
  const message = fc.array(line, { maxLength: 6 }).map((lines) => ["Subject: A", "", ...lines, ""]);
  const sizes = fc.integer({ min: 7, max: 5000 });
  await fc.assert(
    fc.asyncProperty(
      fc.array(message, { minLength: 1, maxLength: 4 }),
      fc.constantFrom("\n", "\r\n", "\r"),
      sizes,
      async (given, end, size) => {
        const messages = given.map((lines) => lines.join(end));
        const box = messages.map(
          (text) => `From a@b Mon Jan  1 00:00:00 2024${end}${text.replace(/^>*From /gm, ">$&")}${end}`,
        );
        expect(await decoded(messagesOf(streamOf(Buffer.from(box.join("")), size), MACHINE_CAPACITY))).toEqual(
          messages,
        );
      },
    ),
  );
});

test("the blocks of a large text decode to the whole, and so do its pieces", async () => {
  await fc.assert(
    fc.asyncProperty(words, fc.constantFrom("utf-8", "utf-16le"), async (some, encoding) => {
      const text = some.join("").repeat(Math.ceil(600_000 / some.join("").length));
      const blocks = await decoded(blocksOf(streamOf(Buffer.from(`\ufeff${text}`, encoding), 65_537)), encoding);
      expect([blocks.length > 1, blocks.join("") === text, [...piecesOf(text)].join("") === text]).toEqual([
        true,
        true,
        true,
      ]);
    }),
    { numRuns: 12 },
  );
});
