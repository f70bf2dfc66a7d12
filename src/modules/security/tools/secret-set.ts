import * as z from "zod";
import { credentialType } from "../../../core/credential-types.ts";
import { actingFor } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { secretName, secretOwner, secretView } from "../vault/secret.ts";
import type { VaultParts } from "../vault/secret-manager.ts";

export function secretSet({ secretManager, store }: VaultParts): Tool {
  return defineTool({
    name: "secret_set",
    description: "Store or replace a secret. With a type or a target, a model can lease it.",
    group: "secrets",
    admin: true,
    forMembers: true,
    history: "names",
    effect: "idempotent",
    input: z.object({
      name: secretName,
      value: z.string(),
      type: credentialType.optional().describe("Default with a target: api_key"),
      target: z.string().min(1).optional().describe("The server that may receive it. Default with a type: the name"),
      user: secretOwner,
    }),
    output: secretView,
    examples: [{ name: "billing", value: "example-4f9c2e71b8", type: "api_key", target: "billing" }],
    handler: async ({ name, value, ...details }, { caller }) =>
      store.view(await secretManager.set(name, value, { ...details, user: actingFor(caller, details.user) })),
  });
}
