import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type Sandboxes, sandboxShape } from "../sandbox/sandboxes.ts";

export function sandboxList(sandboxes: Sandboxes): Tool {
  return defineTool({
    name: "sandbox_list",
    group: "dashboard",
    admin: true,
    history: "none",
    description: "List the local servers, each with the rules of its sandbox and what that has refused lately.",
    effect: "read",
    input: z.object({ project: z.string().optional().describe("A project's folder. Default: the caller's") }),
    output: z.object({ servers: z.array(sandboxShape) }),
    examples: [{}],
    handler: ({ project }, { caller }) => ({ servers: sandboxes.list(caller, project) }),
  });
}
