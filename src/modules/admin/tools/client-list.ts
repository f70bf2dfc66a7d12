import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, clientView, forPeople } from "../parts.ts";

export function clientList(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "client_list",
    description: "List the clients that Spine knows, with whether each is on this machine and connected.",
    effect: "read",
    input: z.object({}),
    output: z.object({
      local: z.boolean().describe("False for a caller who is not at the hub's machine, and who gets no list"),
      clients: z.array(clientView),
    }),
    examples: [{}],
    handler: async (_args, { caller }) => (await import("../clients.ts")).listClients(parts, caller),
  });
}
