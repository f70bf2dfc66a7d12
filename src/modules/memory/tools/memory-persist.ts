import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import { zoneOf } from "../../../core/time-zone.ts";
import { describeIssue, invalidArguments, unknownArgument } from "../../../core/tool/arguments.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { Clock } from "../../../lib/clock.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import { exactlyOneError, kind, label, labels } from "../memories/fields.ts";
import { readPeriod } from "../memories/recall/periods.ts";
import type { Save, Write } from "../memories/save.ts";

const NAME = "memory_persist";

const item = z.object({
  content: z.string().refine((text) => text.trim() !== "", "Must not be empty"),
  kind,
  key: label,
  tags: labels.describe("What it is about, in words it lacks"),
  entities: labels,
  author: label,
  at: label,
  thread: label,
  scope: label.describe("Default: project, else global. Shared: team, project-team"),
  supersedes: label,
});

/** Items are checked here and not by the tool's schema, which would otherwise list every field twice. */
function checkItems(items: JsonObject[]): z.output<typeof item>[] {
  const known = Object.keys(item.shape);
  const given = items.map((fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)));
  const parsed = z.object({ items: z.array(item) }).safeParse({ items: given }, { reportInput: true });
  const unknown = given.flatMap((fields, index) =>
    Object.keys(fields).flatMap((name) => (known.includes(name) ? [] : [{ name, index }])),
  );
  if (parsed.success && unknown.length === 0) return parsed.data.items;
  const problems = [
    ...unknown.map(({ name, index }) => `"items[${index}]": ${unknownArgument(name, known)}`),
    ...(parsed.error?.issues ?? []).map(describeIssue),
  ];
  throw invalidArguments(NAME, problems, known);
}

/** Finds the earlier memories that these new ones seem to correct. */
export type Replaceable = (caller: Caller, ids: string[]) => Promise<{ id: string; content: string }[]>;

/** More than this at once is an import, whose earlier notes nobody will look through. */
const CHECKED_ITEMS = 10;

export function memoryPersist(clock: Clock, save: Save, replaceable: Replaceable): Tool {
  return defineTool({
    name: NAME,
    description:
      "Remember something across chats and clients. The same `key`, or `supersedes` with an id, replaces an earlier memory.",
    group: "memory",
    effect: "idempotent",
    listed: true,
    history: "ids",
    input: item.partial({ content: true }).extend({
      items: z
        .array(z.looseObject({}))
        .max(LIMITS.memoryItems)
        .optional()
        .describe("Many at once, with the same fields"),
    }),
    output: z.object({
      id: z.string().optional(),
      ids: z.array(z.string()).optional().describe("For `items`, in their order"),
      created: z.int().describe("How many were new, and not identical to a current memory"),
      may_replace: z
        .array(z.object({ id: z.string(), content: z.string() }))
        .optional()
        .describe("Earlier memories that this seems to correct. If so, save it again with `supersedes`"),
    }),
    examples: [
      { content: "Releases are cut on Tuesdays, from main.", kind: "decision", key: "release-day" },
      { items: [{ content: "Staging runs Postgres 16.", kind: "fact", entities: ["staging"] }] },
    ],
    async handler({ items, content, ...shared }, context) {
      if ((items === undefined) === (content === undefined)) throw exactlyOneError(NAME, "content", "items");
      const given = content === undefined ? checkItems(items ?? []) : [{ content }];
      const present = { now: clock.now(), zone: zoneOf(context.caller) };
      const times = new Map<string | undefined, number>();
      const writes: Write[] = [];
      for (const [index, own] of given.entries()) {
        // Fields beside `items` hold for each item that does not have its own.
        const { at, ...write } = {
          ...shared,
          ...(Object.fromEntries(Object.entries(own).filter(([, value]) => value)) as typeof own),
        };
        if (at && !times.has(at))
          times.set(at, (await readPeriod(items ? `items[${index}].at` : "at", at, present)).start);
        writes.push({ ...write, at: times.get(at) });
      }
      const { ids, created } = await save(context, writes);
      const earlier = created > 0 && ids.length <= CHECKED_ITEMS ? await replaceable(context.caller, ids) : [];
      return { ...(items ? { ids } : { id: ids[0] }), created, ...(earlier.length > 0 && { may_replace: earlier }) };
    },
  });
}
