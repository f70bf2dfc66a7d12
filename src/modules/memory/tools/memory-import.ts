import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { yieldToEventLoop } from "../../../core/host/host.ts";
import { MB, tooLarge } from "../../../core/limits.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { exactlyOneError, label } from "../memories/fields.ts";
import { factsOf, readGraph } from "../memories/knowledge-graph.ts";
import { findDuplicate, type Save, type Write } from "../memories/save.ts";
import { findScope, GLOBAL, scopeName } from "../memories/scopes.ts";
import { fingerprintOf } from "../memories/store.ts";

const NAME = "memory_import";
const MOST_BYTES = 64 * MB;
const GRAPH = /^\s*(?:\{\s*["}]|\[\s*(?:\{|\]\s*$))/;
const GRAPH_FILE = /\.jsonl?$/i;
const MARKDOWN_FILE = /\.(?:md|markdown|mdc|mdx)$/i;
/** These folders hold other people's files, and an editor's deleted notes. */
const NOT_NOTES = /(?:^|\/)(?:node_modules|vendor|\.venv|\.git|\.trash|\.obsidian)\//;

interface ListedFile {
  name: string;
  /** Its real path. */
  origin: string;
  bytes?: number;
  open(): Promise<ReadableStream<Uint8Array>>;
}

/** Lists what is at a path, once the caller has been allowed to read it. */
export type ListPath = (path: string, context: CallContext) => Promise<{ isFolder: boolean; files: ListedFile[] }>;

interface Text extends Partial<Pick<ListedFile, "name" | "origin">> {
  text: string;
}

function refuse(message: string, hint?: string): never {
  throw new SpineError("validation", `${message} Nothing was imported.`, { hint });
}

async function textsAt(path: string, listPath: ListPath, context: CallContext): Promise<Text[]> {
  const { isFolder, files } = await listPath(path, context);
  const notes = files.filter(({ name }) => !isFolder || (MARKDOWN_FILE.test(name) && !NOT_NOTES.test(name)));
  if (notes.length === 0) refuse(`${path} holds no Markdown file.`);
  if (notes.reduce((sum, { bytes = 0 }) => sum + bytes, 0) > MOST_BYTES)
    throw tooLarge("An import", `${MOST_BYTES / MB} MB`, "Import a part of it at a time.");
  const { decodeText } = await import("../../../lib/decode-text.ts");
  const texts: Text[] = [];
  for (const { name, origin, open } of notes) {
    const text = decodeText(new Uint8Array(await new Response(await open()).arrayBuffer()));
    if (text.includes("\0")) refuse(`${name} is not text.`);
    texts.push({ text, name, origin });
  }
  return texts;
}

export function memoryImport(services: Services, save: Save, listPath: ListPath): Tool {
  const { host } = services;

  /** An export dates every memory, and the one that it was made from may have been saved with no date of its own. */
  function asStored(write: Write, { caller }: CallContext): Write {
    if (write.at === undefined) return write;
    const undated = { ...write, kind: write.kind ?? "note", at: undefined };
    const scope = findScope(host.db, caller.user, scopeName(caller, write.scope));
    return findDuplicate(host.db, scope?.id, fingerprintOf(undated)) ? undated : write;
  }

  return defineTool({
    name: NAME,
    description:
      "Import Markdown (CLAUDE.md, AGENTS.md, a folder of notes) or the reference MCP memory server's memory.jsonl as memories. Importing a file again brings its memories up to date.",
    group: "memory",
    effect: "idempotent",
    history: "ids",
    input: z.object({
      path: z.string().min(1).optional().describe("A file or folder"),
      content: z.string().optional().describe("Or the text of a file"),
      scope: label.describe("Default: the project for Markdown, global for a graph"),
    }),
    output: z.object({
      files: z.int().optional().describe("How many were read at `path`"),
      entities: z.int().optional().describe("Of a graph, as are `relations`"),
      relations: z.int().optional(),
      imported: z.int().describe("New memories: one for each passage, observation and relation"),
      duplicates: z.int(),
      removed: z.int().optional().describe("Passages that were imported earlier, and that their file no longer has"),
    }),
    examples: [
      { content: "## Decisions\n\n- Releases are cut on Tuesdays." },
      { content: '{"type":"entity","name":"staging","entityType":"server","observations":["Runs Postgres 16"]}' },
    ],
    async handler({ path, content = "", scope }, context) {
      if (path && content) throw exactlyOneError(NAME, "path", "content");
      if (/^\S+\.(?:md|jsonl?)$/i.test(content)) refuse("`content` is the name of a file.", "Give it as `path`.");
      const texts: Text[] = path ? await textsAt(path, listPath, context) : [{ text: content }];
      if (texts.every(({ text }) => !text.trim())) refuse(`${path ?? "`content`"} is empty.`);
      const writes: Write[] = [];
      let counts = {};
      /** The places in `writes` of each file's passages. */
      const passages = new Map<string, number[]>();
      for (const { text, name, origin } of texts) {
        if (GRAPH_FILE.test(name ?? "") || (GRAPH.test(text) && !MARKDOWN_FILE.test(name ?? ""))) {
          const graph = readGraph(text);
          counts = { entities: graph.entities.length, relations: graph.relations.length };
          for (const fact of factsOf(graph)) writes.push({ ...fact, scope: scope ?? GLOBAL });
        } else {
          const { readMarkdown } = await import("../memories/markdown.ts");
          const places: number[] = [];
          for (const note of readMarkdown(text, name)) {
            // Only exported memories are dated, and those do not depend on their file.
            if (note.at === undefined) places.push(writes.length);
            writes.push(asStored({ ...note, scope }, context));
          }
          if (origin && places.length > 0) passages.set(origin, places);
        }
        if (path) await yieldToEventLoop(host);
      }
      const { lastMemory, replaceImport } = await import("../memories/imported-files.ts");
      const after = lastMemory(host.db);
      const { ids, created } = await save(context, writes);
      const files = [...passages].map(([path, places]) => ({
        path,
        scope,
        ids: places.flatMap((at) => ids[at] ?? []),
      }));
      const kept = new Set(ids);
      let removed = 0;
      for (const file of files) {
        removed += replaceImport(services, context.caller, file, { after, kept });
        await yieldToEventLoop(host);
      }
      return {
        ...(path && { files: texts.length }),
        ...counts,
        imported: created,
        duplicates: writes.length - created,
        ...(removed > 0 && { removed }),
      };
    },
  });
}
