import * as z from "zod";
import { credentialType } from "../../../core/credential-types.ts";
import { actingFor } from "../../../core/oversight.ts";
import { isRedactable } from "../../../core/redaction/forms.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { NOTHING, requireNamedVersion } from "../../../core/versions.ts";
import { addedWarning, warnings } from "../users/warnings.ts";
import { secretName, secretOwner, secretView } from "../vault/secret.ts";
import type { VaultParts } from "../vault/secret-manager.ts";
import { unusedWarning } from "../vault/unused-warning.ts";

const NOT_HIDDEN = "It is too short or too common to tell from ordinary text, so it is not redacted.";

export function secretSet({ services, secretManager, store, users }: VaultParts): Tool {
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
      replaces: z.string().nullish().describe("Refuses unless this is its `updated_at`. Null: unless it is new"),
    }),
    output: secretView.extend({ warnings }),
    examples: [{ name: "billing", value: "example-4f9c2e71b8", type: "api_key", target: "billing" }],
    async handler({ name, value, replaces, ...details }, { caller }) {
      const user = actingFor(caller, details.user);
      const old = store.find({ user, kind: "secret", name });
      requireNamedVersion("secret", name, replaces === null ? NOTHING : replaces, old && store.view(old).updated_at);
      const secret = await secretManager.set(name, value, { ...details, user, by: caller });
      const notes = [
        !isRedactable(value) && NOT_HIDDEN,
        users.add(user, caller) && addedWarning(user),
        unusedWarning(services.host, secret),
      ];
      return { ...store.view(secret), warnings: notes.filter((note) => typeof note === "string") };
    },
  });
}
