import * as z from "zod";
import { defineTool } from "../../core/define-tool.ts";
import { messageOf, SpineError } from "../../core/errors.ts";
import type { Host } from "../../core/host.ts";
import { characterBoundary } from "../../core/json.ts";
import { escapeRegExp } from "../../core/regexp.ts";
import type { Tool } from "../../core/tool.ts";
import type { LongResults, LongText } from "./long-results.ts";

const SEARCH_WINDOW = 1_000_000;
const LEAD_CHARS = 200;
// Room for the result's other fields.
const ENVELOPE_CHARS = 200;

function findFrom(text: LongText, wanted: string, offset: number): number | undefined {
  const pattern = new RegExp(escapeRegExp(wanted), "i");
  for (let start = offset; start < text.length; start += SEARCH_WINDOW) {
    const index = text.slice(start, start + SEARCH_WINDOW + wanted.length).search(pattern);
    if (index !== -1) return start + index;
  }
  return undefined;
}

/** The longest start of `text` that is at most `chars` long once written as a JSON string. */
export function fitJson(text: string, chars: number): string {
  let page = text.slice(0, characterBoundary(text, chars));
  for (let size = JSON.stringify(page).length; size > chars; size = JSON.stringify(page).length) {
    page = page.slice(0, characterBoundary(page, Math.floor((page.length * chars) / size)));
  }
  return page;
}

/** Keeps the dashboard's figure of what was withheld true. The page is due whether or not that can be written. */
function noteSent({ db, log }: Host, handle: string, chars: number): void {
  try {
    if (db.get("SELECT 1 FROM withheld_results WHERE handle = ? AND chars > 0", handle))
      db.run("UPDATE withheld_results SET chars = chars - ? WHERE handle = ?", chars, handle);
  } catch (error) {
    log("debug", "A page of a long result could not be counted", { error: messageOf(error) });
  }
}

export function resultRead(host: Host, results: LongResults): Tool {
  return defineTool({
    name: "result_read",
    description:
      "Read a truncated result by its handle, a page at a time. `find` jumps to the next place with that text.",
    group: "catalog",
    effect: "read",
    listed: true,
    // A handle is proof enough: only a call that the caller was allowed to make gives one.
    indirect: true,
    history: "names",
    input: z.object({
      handle: z.string(),
      offset: z.int().nonnegative().default(0),
      find: z.string().max(1000).optional(),
    }),
    output: z.object({
      text: z.string(),
      offset: z.int().describe("Where `text` starts"),
      next_offset: z.int().nullable().describe("Null at the end"),
      total_chars: z.int(),
      found_at: z.int().nullable().optional().describe("Null when `find` does not occur from `offset` on"),
    }),
    examples: [{ handle: "res_0mk3x9a1c4f0e9b27d51a", find: "error" }],
    handler({ handle, offset, find }, { caller }) {
      const whole = results.open(caller.user, handle);
      const total_chars = whole.length;
      if (offset > total_chars)
        throw new SpineError("validation", `The offset is past the end, which is ${total_chars}.`);
      const found = find ? findFrom(whole, find, offset) : offset;
      if (found === undefined) return { text: "", offset, next_offset: null, total_chars, found_at: null };
      const chars = host.config.current().config.limits.resultChars - ENVELOPE_CHARS;
      const start = Math.max(offset, found - Math.min(LEAD_CHARS, Math.floor(chars / 10)));
      const text = fitJson(whole.slice(start, start + chars + 1), chars);
      const end = start + text.length;
      noteSent(host, handle, text.length);
      return {
        text,
        offset: start,
        next_offset: end < total_chars ? end : null,
        total_chars,
        ...(find && { found_at: found }),
      };
    },
  });
}
