import * as z from "zod";
import type { Database } from "../../../core/host/database.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { kind, labels } from "../memories/fields.ts";
import { listOf, requireMemory } from "../memories/rows.ts";
import type { Save } from "../memories/save.ts";

export function memoryEdit(db: Database, save: Save): Tool {
  return defineTool({
    name: "memory_edit",
    description:
      "Save a new version of a memory, keeping what is not given. It is refused if `id` is no longer current.",
    group: "memory",
    effect: "write",
    admin: true,
    forMembers: true,
    history: "ids",
    input: z.object({ id: z.string().trim(), content: z.string().trim().min(1), kind, tags: labels }),
    output: z.object({ id: z.string(), changed: z.boolean() }),
    examples: [{ id: "mem_0mk3x9a1c4f0e9b27d51a", content: "Releases are cut on Wednesdays." }],
    async handler({ id, content, kind, tags }, context) {
      const old = requireMemory(db, context.caller, id);
      const edited = { content, kind: kind ?? old.kind, tags: tags ?? listOf(old.tags) };
      const same = content === old.content && edited.kind === old.kind && `${edited.tags}` === `${listOf(old.tags)}`;
      if (same && !old.replaced_by) return { id, changed: false };
      const kept = {
        at: old.at,
        author: old.author ?? undefined,
        thread: old.thread ?? undefined,
        entities: listOf(old.entities),
      };
      const { ids } = await save(context, [{ ...kept, ...edited, supersedes: id, onlyIfCurrent: true }]);
      return { id: ids[0] as string, changed: true };
    },
  });
}
