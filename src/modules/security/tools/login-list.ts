import * as z from "zod";
import { actingFor } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { serverOf } from "../logins/login.ts";
import type { SecretStore } from "../vault/secret-store.ts";

const user = z.string().min(1).optional().describe("Whose. Default: yours");

export function loginList(store: SecretStore): Tool {
  return defineTool({
    name: "login_list",
    description: "List the OAuth logins to servers.",
    group: "secrets",
    admin: true,
    forMembers: true,
    history: "names",
    effect: "read",
    input: z.object({ user }),
    output: z.object({
      logins: z.array(z.object({ server: z.string(), state: z.enum(["active", "ended"]), renewed_at: z.string() })),
    }),
    examples: [{}],
    handler: (args, { caller }) => ({
      logins: store.list(actingFor(caller, args.user), "login").map((row) => ({
        server: serverOf(row),
        state: row.revokedAt === null ? ("active" as const) : ("ended" as const),
        renewed_at: isoTime(row.updatedAt),
      })),
    }),
  });
}
