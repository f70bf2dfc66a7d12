import type { CallContext } from "../../../core/tool/call.ts";
import { SECOND } from "../../../lib/clock.ts";
import type { AdminParts, ServerCheck, Slot } from "../parts.ts";
import { callerIn } from "./listing.ts";

// A first `npx` or `uvx` has a package to download.
const CHECK_MS = 20 * SECOND;

/** Starts a server if need be, and says whether it answers. */
export async function checkServer(
  { host, servers }: AdminParts,
  { name, project }: Slot,
  context: CallContext,
): Promise<ServerCheck> {
  const caller = callerIn(host, context.caller, project);
  const { state, lastError, probeFailed } = await servers.check(name, { ...context, caller }, CHECK_MS);
  if (state === "running" && !probeFailed) return { running: true, tools: servers.tools(name, caller).length };
  if (state === "starting") return { running: false, starting: true, error: "It has not answered yet." };
  return { running: false, error: lastError?.message.replace(`Server "${name}": `, "") ?? "It does not answer." };
}
