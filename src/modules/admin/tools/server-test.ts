import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, forPeople, serverCheck, slot } from "../parts.ts";
import { checkServer } from "../servers/check.ts";

export function serverTest(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "server_test",
    description: "Start a server if it is not running, and say whether it answers. Calls in flight go on.",
    effect: "idempotent",
    input: slot,
    output: serverCheck,
    examples: [{ name: "files" }],
    handler(args, context) {
      requireOwner(context.caller);
      return checkServer(parts, args, context);
    },
  });
}
