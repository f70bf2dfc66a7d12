import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { actingFor } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { serverOf } from "../logins/login.ts";
import type { LoginStore } from "../logins/login-store.ts";
import type { SecretStore } from "../vault/secret-store.ts";

const user = z.string().min(1).optional().describe("Whose. Default: yours");

export function loginRemove(host: Host, store: SecretStore, loginStore: LoginStore): Tool {
  return defineTool({
    name: "login_remove",
    description: "Erase the logins to servers of this name, and ask their issuers to revoke the tokens.",
    group: "secrets",
    admin: true,
    forMembers: true,
    history: "names",
    effect: "destructive",
    input: z.object({ server: z.string().min(1), user }),
    output: z.object({ revoked_at_issuer: z.boolean() }),
    examples: [{ server: "issues" }],
    async handler({ server, ...args }, { caller }) {
      const rows = store.list(actingFor(caller, args.user), "login").filter((row) => serverOf(row) === server);
      if (rows.length === 0)
        throw new SpineError("not_found", `There is no login to "${server}".`, { hint: "`spine login` lists them." });
      const { revokeGrant } = await import("../logins/grants.ts");
      const revoked = rows.map(async (row) => {
        // It is erased even when the key is missing or the issuer is down.
        const held = await loginStore.current(row).catch(() => undefined);
        loginStore.remove(row, caller);
        return held !== undefined && revokeGrant(host, held.login).catch(() => false);
      });
      return { revoked_at_issuer: (await Promise.all(revoked)).every(Boolean) };
    },
  });
}
