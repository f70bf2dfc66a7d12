import * as z from "zod";
import { type Caller, OWNER } from "../../../core/caller.ts";
import { describeProblemTo } from "../../../core/config/report.ts";
import { hasServer } from "../../../core/group-access.ts";
import type { ConfigSource } from "../../../core/host/host.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type HealthReport, serviceShape } from "../health/schemas.ts";

const output = z.object({ services: z.array(serviceShape), config_problems: z.array(z.string()) });

export function statusReport(
  config: ConfigSource,
  caller: Caller,
  { services }: HealthReport,
): z.output<typeof output> {
  const { user } = caller;
  const told = config
    .current()
    .problems.filter(({ effect, server }) => (server ? hasServer(caller, server) : effect === "file" || user === OWNER))
    .map((problem) => describeProblemTo(user, problem, config.location));
  return { services, config_problems: [...new Set(told)] };
}

export function servicesStatus(config: ConfigSource, present: (caller: Caller) => Promise<HealthReport>): Tool {
  return defineTool({
    name: "services_status",
    description:
      "Show whether each MCP server and watched service is healthy, degraded, down or idle (starts when called), with its last error and next attempt.",
    group: "health",
    effect: "read",
    listed: true,
    input: z.object({}),
    output,
    examples: [{}],
    handler: async (_args, { caller }) => statusReport(config, caller, await present(caller)),
  });
}
