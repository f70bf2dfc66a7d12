import { Lexer, type Token, type Tokens } from "marked";
import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import { MB, tooLarge } from "../../../core/limits.ts";
import { isoTime } from "../../../lib/clock.ts";
import { tryParseJson } from "../../../lib/json/json.ts";
import { withoutPrivateText } from "../conversations/filter.ts";
import { kind, label, labels } from "./fields.ts";
import { KINDS, listOf, type MemoryKind, type MemoryRow } from "./rows.ts";
import type { Write } from "./save.ts";

/** Markdown is parsed in one go, and a longer text would hold up other calls. An export is not parsed, and may be longer. */
const LONGEST_NOTES = 2 * MB;
const FRONT_MATTER = /^---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n)*?)---[ \t]*\n/;
const EXPORTED = /^-\s\*\*\w+,\s[\d+-]+:\*\*\s(.*\n(?:(?: {2}.*|[ \t])?\n)*) {2}<!--\sspine\s(\{.*\})\s-->[ \t]*$/gm;
/** A line that only names another file to include, and a heading that only repeats the file's name. */
const INCLUDES = /^(?:@\S+\s*)+$/;
const FILE_NAME = /^\S+\.md$/i;
const AGENT_FILE = /^(?:CLAUDE|AGENTS?|GEMINI|MEMORY|README|copilot-instructions)(?:\.local)?$/i;

const exportedFields = z.object({
  kind,
  at: z.iso.datetime().transform(Date.parse),
  key: label,
  author: label,
  thread: label,
  tags: labels,
  entities: labels,
});

/** One list item, with a comment that holds what an import needs to make the same memory again. */
export function markdownOf(row: MemoryRow): string {
  const { content, kind, key, author, thread, tags, entities } = row;
  const at = isoTime(row.at);
  const fields = { kind, at, key, author, thread, tags: tags && listOf(tags), entities: entities && listOf(entities) };
  const json = JSON.stringify(fields, (_name, value) => value ?? undefined).replaceAll(">", "\\u003e");
  const text = content
    .trim()
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/\n(?=.)/g, "\n  ");
  return `- **${kind}, ${at.slice(0, 10)}:** ${text}\n  <!-- spine ${json} -->\n`;
}

function readExported(name: string, content: string, json: string): Write {
  const fields = exportedFields.safeParse(tryParseJson(json));
  if (fields.success) return { ...fields.data, content: content.replaceAll("\n  ", "\n").trim() };
  throw new SpineError(
    "validation",
    `${name}: the comment after an exported memory is damaged. Nothing was imported.`,
    {
      hint: `Mend or delete this comment: <!-- spine ${json.slice(0, 200)} -->`,
    },
  );
}

/** Cuts a section into passages. A sentence that ends in a colon stays with what it introduces, as code does with its text. */
function passagesOf(blocks: Token[]): string[] {
  const passages: string[] = [];
  let introduced = false;
  for (const block of blocks) {
    const text = block.raw.trim();
    if (block.type === "list" && !introduced) passages.push(...(block as Tokens.List).items.map((item) => item.text));
    else if (introduced || block.type === "code") passages.push(`${passages.pop() ?? ""}\n\n${text}`);
    else passages.push(text);
    introduced = block.type === "paragraph" && /:[*_]*$/.test(text);
  }
  return passages.map((text) => text.trim()).filter((text) => text && !INCLUDES.test(text));
}

function kindUnder(heading = ""): MemoryKind | undefined {
  return KINDS.find((one) => new RegExp(`\\b${one}s\\b`, "i").test(heading));
}

/** Makes a memory of each passage, and begins it with the headings above it, since it will be recalled without them. */
function readNotes(text: string, subject: string | undefined): Write[] {
  const sections = [{ headings: [subject], blocks: [] as Token[] }];
  for (const block of new Lexer().blockTokens(text)) {
    const { headings, blocks } = sections.at(-1) as (typeof sections)[number];
    if (block.type === "heading") {
      const above = Array.from({ length: block.depth - 1 }, (_, level) => headings[level]);
      sections.push({ headings: [...above, FILE_NAME.test(block.text) ? undefined : block.text], blocks: [] });
    } else if (!["space", "hr", "def"].includes(block.type) && !/^\s*<!--.*-->\s*$/s.test(block.raw))
      blocks.push(block);
  }
  return sections.flatMap(({ headings, blocks }) => {
    const topic = headings.filter(Boolean).join(" > ").replace(/:$/, "");
    const kind = kindUnder(headings.at(-1));
    return passagesOf(blocks).map((passage) => ({
      content: topic ? `${topic}:${/^(?:```|\|)/.test(passage) ? "\n" : " "}${passage}` : passage,
      kind,
    }));
  });
}

/** Reads notes in Markdown, or what `markdownOf` wrote. `name` is that of the file, if there is one. */
export function readMarkdown(given: string, name?: string): Write[] {
  const exported: Write[] = [];
  const text = `${given.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n")}\n`;
  const [frontMatter = "", fields = ""] = FRONT_MATTER.exec(text) ?? [];
  const notes = text.slice(frontMatter.length).replace(EXPORTED, (_item, content: string, json: string) => {
    exported.push(readExported(name ?? "content", content, json));
    return "";
  });
  if (notes.length > LONGEST_NOTES) throw tooLarge(name ?? "The Markdown", `${LONGEST_NOTES / MB} MB`, "Split it.");
  // Text from a web page has no-break spaces, after which Markdown sees no heading or list item.
  const spaced = notes.replaceAll("\u00a0", " ");
  const title = /^(?:title|name):[ \u00a0]*["']?(.+?)["']? *$/m.exec(fields)?.[1];
  const stem = name?.replace(/^.*\/|\.\w+$/g, "");
  return [
    ...exported,
    ...readNotes(withoutPrivateText(spaced), title ?? (AGENT_FILE.test(stem ?? "") ? undefined : stem)),
  ];
}
