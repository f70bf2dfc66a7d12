import { requireOwner } from "../../../core/oversight.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { AdminParts } from "../parts.ts";
import { forPeople, type ServerCheck, type Slot, serverCheck, slot } from "../parts.ts";
import { checkServer } from "../servers/check.ts";
import { callerIn } from "../servers/listing.ts";
import { RESTARTED } from "../servers/other-processes.ts";

async function restartServer(parts: AdminParts, { name, project }: Slot, context: CallContext): Promise<ServerCheck> {
  const { host, events, servers } = parts;
  requireOwner(context.caller);
  const caller = callerIn(host, context.caller, project);
  const key = servers.status(caller).find((server) => server.name === name)?.key;
  if (key !== undefined) {
    events.publish(RESTARTED, { service: name, key, by: host.instance }, caller.user);
    await servers.stop(key, caller.user);
  }
  return checkServer(parts, { name, project }, context);
}

export function serverRestart(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "server_restart",
    description:
      "End a server in every Spine process, and start it again. Calls in flight fail, and its state is lost.",
    effect: "destructive",
    input: slot,
    output: serverCheck,
    examples: [{ name: "files" }],
    handler: async (args, context) => restartServer(parts, args, context),
  });
}
