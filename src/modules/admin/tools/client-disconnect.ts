import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, clientChange, clientRequest, forPeople } from "../parts.ts";

export function clientDisconnect(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "client_disconnect",
    description: "Take Spine out of a client on this machine and put its servers back, by running `spine uninstall`.",
    effect: "destructive",
    input: clientRequest,
    output: clientChange,
    examples: [{ client: "cursor", dry_run: true }],
    handler: async (request, { caller }) =>
      (await import("../clients.ts")).changeClient(parts, caller, "uninstall", request),
  });
}
