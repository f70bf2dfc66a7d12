import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, clientChange, clientRequest, forPeople } from "../parts.ts";

export function clientConnect(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "client_connect",
    description: "Connect a client on this machine to Spine, by running `spine install`.",
    effect: "idempotent",
    input: clientRequest.extend({
      wrap: z.boolean().default(true).describe("Wrap the client's own servers"),
      hooks: z.boolean().default(true).describe("Add Spine's hooks, if the client has any"),
    }),
    output: clientChange,
    examples: [{ client: "cursor", dry_run: true }],
    async handler({ wrap, hooks, ...request }, { caller }) {
      const flags = [hooks ? "--hooks" : "--no-hooks", ...(wrap ? [] : ["--no-wrap"])];
      return (await import("../clients.ts")).changeClient(parts, caller, "install", request, flags);
    },
  });
}
