import * as z from "zod";
import { invalidArguments } from "../../../core/arguments.ts";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { identityBrief, name, related } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const output = identityBrief.extend({
  metadata: z.looseObject({}),
  context: z.looseObject({}).optional(),
  created_at: z.string(),
  related,
  relations: z.array(identityBrief.extend({ relation: z.enum(["parent", "child", "mentions", "mentioned_by"]) })),
  cases: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      status: z.string(),
      role: z.string().optional(),
      matched_by: z.enum(["id", "name"]).describe("`name`: a party is called the same, and may be someone else"),
    }),
  ),
  possible_duplicates: z.array(identityBrief),
});

export type IdentityView = z.input<typeof output>;

export function identityGet({ host }: CaseParts): Tool {
  return defineTool({
    name: "identity_get",
    description: "Look up a person, place, property, event or authority by id or name, with its relations and cases.",
    group: "cases",
    effect: "read",
    history: "ids",
    input: z.object({ id: name.optional(), name: name.optional() }),
    output,
    examples: [{ name: "Flat 4, 1 Example Street" }],
    async handler(args, { caller }) {
      if (!args.id === !args.name) throw invalidArguments("identity_get", ['Give "id" or "name".'], ["id", "name"]);
      return (await import("../identities/look-up.ts")).lookUp(host.db, caller.user, args);
    },
  });
}
