import * as z from "zod";
import { actingFor } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { secretName, secretOwner } from "../vault/secret.ts";
import type { VaultParts } from "../vault/secret-manager.ts";

export function secretRemove({ secretManager }: VaultParts): Tool {
  return defineTool({
    name: "secret_remove",
    description: "Erase a secret. Servers that were given it are stopped, and its leases end.",
    group: "secrets",
    admin: true,
    forMembers: true,
    history: "names",
    effect: "destructive",
    input: z.object({ name: secretName, user: secretOwner }),
    output: z.object({ id: z.string() }),
    examples: [{ name: "billing" }],
    handler: (args, { caller }) => ({ id: secretManager.remove(args.name, actingFor(caller, args.user), caller).id }),
  });
}
