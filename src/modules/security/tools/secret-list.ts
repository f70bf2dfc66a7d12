import * as z from "zod";
import { actingFor } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { secretOwner, secretView } from "../vault/secret.ts";
import type { VaultParts } from "../vault/secret-manager.ts";

export function secretList({ store }: VaultParts): Tool {
  return defineTool({
    name: "secret_list",
    description: "List the secrets, without their values.",
    group: "secrets",
    admin: true,
    forMembers: true,
    history: "names",
    effect: "read",
    input: z.object({ user: secretOwner }),
    output: z.object({ secrets: z.array(secretView) }),
    examples: [{}],
    handler: (args, { caller }) => ({
      secrets: store.list(actingFor(caller, args.user)).map((one) => store.view(one)),
    }),
  });
}
