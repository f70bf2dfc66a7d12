import * as z from "zod";
import { sandboxRulesSchema } from "../../../core/config/sandbox.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type Sandboxes, sandboxShape } from "../sandbox/sandboxes.ts";

export function sandboxSet(sandboxes: Sandboxes): Tool {
  return defineTool({
    name: "sandbox_set",
    group: "dashboard",
    admin: true,
    history: "none",
    description: "Turn a local server's sandbox on or off, or allow it further paths and hosts.",
    effect: "idempotent",
    input: z.object({
      name: z.string().min(1),
      project: z.string().optional().describe("A project's folder. Default: the caller's"),
      enabled: z.boolean().default(true),
      ...sandboxRulesSchema.shape,
      replace: z.boolean().default(false).describe("The lists replace the entry's own, rather than add to them"),
      wrapped: z.boolean().default(false).describe("A client wraps it, even if that has not started it yet"),
      version: z.string().optional().describe("From sandbox_list. A sandbox that has changed since is left as it is"),
    }),
    output: sandboxShape.pick({ name: true, rules: true }),
    examples: [{ name: "files", wrapped: true, network: ["api.github.com"] }],
    handler: (args, { caller }) => ({ name: args.name, rules: sandboxes.change(caller, args) }),
  });
}
