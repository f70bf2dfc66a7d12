import type { CpuTask } from "../../core/host/host.ts";
import type { Chunk, ChunkReading } from "./analysis/reading/read-chunk.ts";
import type { DocumentInput } from "./evidence/formats/document.ts";
import type { OcrInput, OcrPage } from "./evidence/formats/ocr.ts";
import type { Picture, PictureInput } from "./evidence/formats/picture.ts";
import type { Reading } from "./evidence/formats/reading.ts";
import type { ReadInput, ReadOutput } from "./finance/read/index.ts";

export type { PictureEngines } from "./evidence/formats/raster.ts";

export const analyzeChunks: CpuTask<Chunk[], ChunkReading[]> = {
  name: "analysis.read",
  async run(chunks) {
    const { readChunk } = await import("./analysis/reading/read-chunk.ts");
    const { withTagger } = await import("./analysis/reading/vocabulary.ts");
    return withTagger(() => chunks.map(readChunk));
  },
};

export const readDocument: CpuTask<DocumentInput, Reading> = {
  name: "evidence.read-document",
  run: async (input) => (await import("./evidence/formats/document.ts")).readDocument(input),
};

export const decodeBlock: CpuTask<Uint8Array, string> = {
  name: "evidence.decode-block",
  run: async (bytes) => (await import("../../lib/decode-text.ts")).decodeText(bytes).replace(/\r\n?/g, "\n"),
};

export const findTerms: CpuTask<string[], string[]> = {
  name: "evidence.find-terms",
  run: async (texts) => (await import("./evidence/find-terms.ts")).termsOfEach(texts),
};

export const drawPicture: CpuTask<PictureInput, Picture> = {
  name: "evidence.draw-picture",
  run: async (input) => (await import("./evidence/formats/picture.ts")).drawPicture(input),
};

export const recognizePages: CpuTask<OcrInput, OcrPage[]> = {
  name: "evidence.recognize-pages",
  run: async (input) => (await import("./evidence/formats/ocr.ts")).recognizePages(input),
};

export const readStatements: CpuTask<ReadInput, ReadOutput> = {
  name: "finance.read",
  run: async (input) => (await import("./finance/read/index.ts")).read(input),
};

/** The work that runs in threads. Each task loads its code on first use. */
export const TASKS: CpuTask[] = [analyzeChunks, readDocument, decodeBlock, findTerms, readStatements];

/** The work on pictures, to whose input a thread adds its host's `engines`. */
export const PICTURE_TASKS: CpuTask[] = [drawPicture, recognizePages];
