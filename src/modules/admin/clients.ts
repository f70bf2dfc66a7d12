import { type Caller, lastingToken } from "../../core/caller.ts";
import { SpineError } from "../../core/errors.ts";
import type { Machine } from "../../core/host/machine.ts";
import { ownsMachine, requireOwner } from "../../core/oversight.ts";
import { versionOf } from "../../core/versions.ts";
import { tryParseJson } from "../../lib/json/json.ts";
import type { AdminParts, ClientChange, ClientView } from "./parts.ts";

// What Spine knows of clients is in its commands, which edit their files under a lock of their own. So these run them.

/** The machine, if this person is at it: at its terminal, or in a browser that `spine ui` signed in. */
function machineOf({ host }: AdminParts, caller: Caller): Machine | undefined {
  requireOwner(caller);
  return ownsMachine(caller) && lastingToken(caller) === undefined ? host.machine : undefined;
}

async function run<Printed>(machine: Machine, args: string[]): Promise<Printed> {
  const { stdout, stderr } = await machine.runSpine([...args, "--json"]);
  const printed = tryParseJson(stdout);
  if (printed !== undefined) return printed as Printed;
  const [message = "", ...hint] = stderr
    .slice(Math.max(0, stderr.lastIndexOf("spine: ")))
    .replace(/^spine: /, "")
    .trim()
    .split("\n");
  throw new SpineError("conflict", message || "The command ended without a word.", { hint: hint.join(" ") });
}

export async function listClients(
  parts: AdminParts,
  caller: Caller,
): Promise<{ local: boolean; clients: ClientView[] }> {
  const machine = machineOf(parts, caller);
  if (!machine) return { local: false, clients: [] };
  return { local: true, ...(await run<{ clients: ClientView[] }>(machine, ["install", "--list"])) };
}

interface Request {
  client: string;
  dry_run?: boolean;
  version?: string;
}

/** Runs `spine install` or `spine uninstall` for one client. */
export async function changeClient(
  parts: AdminParts,
  caller: Caller,
  command: "install" | "uninstall",
  { client, dry_run, version }: Request,
  flags: string[] = [],
): Promise<ClientChange> {
  const machine = machineOf(parts, caller);
  if (!machine) {
    throw new SpineError("denied", "Clients can be connected only on the machine that the hub runs on.", {
      hint: "Run `spine ui` or `spine install` there.",
    });
  }
  const attempt = async (how: string): Promise<ClientChange> => {
    const { changed, steps, files, backups } = await run<ClientChange>(machine, [command, client, ...flags, how]);
    return { changed, steps, files, backups, version: versionOf([steps, files]) };
  };
  if (dry_run) return attempt("--dry-run");
  if (version !== undefined && version !== (await attempt("--dry-run")).version)
    throw new SpineError("conflict", "The client's files have changed since this was shown.", { hint: "Look again." });
  const change = await attempt("--yes");
  const type = command === "install" ? "client.connected" : "client.disconnected";
  if (change.changed) parts.chronicle.append({ user: caller.user, by: caller, type, data: { client } });
  return change;
}
