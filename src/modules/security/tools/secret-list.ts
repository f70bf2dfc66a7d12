import * as z from "zod";
import { actingFor } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { wantedSecrets } from "../vault/own-secrets.ts";
import { secretOwner, secretView } from "../vault/secret.ts";
import type { VaultParts } from "../vault/secret-manager.ts";

export function secretList({ services, store }: VaultParts): Tool {
  return defineTool({
    name: "secret_list",
    description: "List the secrets, without their values.",
    group: "secrets",
    admin: true,
    forMembers: true,
    history: "names",
    effect: "read",
    input: z.object({ user: secretOwner }),
    output: z.object({
      secrets: z.array(secretView),
      wanted: z
        .array(z.object({ name: z.string(), servers: z.array(z.string()) }))
        .describe("The secrets that servers take from each user, stored or not"),
    }),
    examples: [{}],
    handler: (args, { caller }) => ({
      secrets: store.list(actingFor(caller, args.user)).map((one) => store.view(one)),
      wanted: wantedSecrets(services.host, caller),
    }),
  });
}
