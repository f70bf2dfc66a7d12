import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { entityType, identityBrief, longText, name, related } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const input = z.object({
  entity_type: entityType,
  metadata: z
    .looseObject({ name: name.optional(), description: longText.optional(), parent_id: name.optional() })
    .optional(),
  context: z.looseObject({ source: longText.optional(), purpose: longText.optional() }).optional(),
});

const output = identityBrief.extend({
  related: related.describe("The people, organisations and places that the description names"),
  possible_duplicates: z.array(identityBrief),
});

export type NewIdentity = z.output<typeof input>;
export type Minted = z.input<typeof output>;

export function identityMint(parts: CaseParts): Tool {
  return defineTool({
    name: "identity_mint",
    description:
      "Give a person (or company), place, property, event or authority a permanent id. Reports possible duplicates.",
    group: "cases",
    effect: "write",
    listed: true,
    history: "ids",
    input,
    output,
    examples: [{ entity_type: "property", metadata: { name: "Flat 4, 1 Example Street" } }],
    handler: async (args, context) => (await import("../identities/mint.ts")).mint(parts, args, context),
  });
}
