import * as z from "zod";
import { PAGES } from "../../../core/dashboard-pages.ts";
import { isLocalClient } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { AdminParts } from "../parts.ts";

export function dashboardOpen({ host }: AdminParts): Tool {
  return defineTool({
    name: "dashboard_open",
    description:
      "Open Spine's dashboard in the user's browser, signed in. There they answer approvals, enter secrets, add servers and upload evidence, with no terminal.",
    group: "dashboard",
    effect: "idempotent",
    input: z.object({
      page: z.string().trim().toLowerCase().pipe(z.enum(PAGES)).default("overview").describe(PAGES.join(", ")),
    }),
    output: z.object({ opened: z.boolean(), page: z.enum(PAGES), message: z.string() }),
    examples: [{ page: "approvals" }],
    async handler({ page }, { caller }) {
      const opened = isLocalClient(caller) && ((await host.machine?.showDashboard(caller, page)) ?? false);
      const otherwise =
        caller.platform === "web"
          ? "A hub cannot open the user's browser. Ask them to visit its address, and to sign in there."
          : "No browser can be opened from here. Ask the user to run `spine ui`.";
      return { opened, page, message: opened ? "It is open in the user's browser." : otherwise };
    },
  });
}
