import type { Caller } from "../../core/caller.ts";
import { isSafe } from "../../core/tool/tool.ts";
import { sha256 } from "../../lib/ids.ts";
import { type JsonObject, mapStrings, tryParseJson } from "../../lib/json/json.ts";
import { outcomeUnknown } from "../../pipeline/recover.ts";
import { SEARCH_TIMEOUT } from "../../pipeline/tool-registry.ts";
import { statusOf } from "../../server/operations/status.ts";
import { findTool, toolListing, viewOf } from "../../server/operations/tool-listing.ts";
import { ownOrigin } from "../forwarder/protocol.ts";
import { fromPlainError, SocketClosedError } from "../forwarder/socket-rpc.ts";
import { askHub } from "../hub/control.ts";
import type { HubClient, HubCommand, Outcome, TypedCall } from "./hub-client.ts";
import { type CommandHub, withHub } from "./with-hub.ts";

/** A flag's value may be JSON that the pipeline has yet to parse. */
function typedHere(args: JsonObject): Caller["typed"] {
  const hashes = new Set<string>();
  const note = (text: string): string => {
    hashes.add(sha256(text));
    if (/^\s*[[{]/.test(text)) mapStrings(tryParseJson(text), note);
    return text;
  };
  mapStrings(args, note);
  return { folder: process.cwd(), hashes: [...hashes] };
}

function localClient({ hub, host, context, call }: CommandHub): HubClient {
  const { caller, signal } = context;
  async function run({ tool, args, fresh, progress }: TypedCall): Promise<Outcome> {
    /** The hub may have run the call before it ended. Only a safe one is made again, in this process. */
    const afterLoss = async (error: unknown): Promise<undefined> => {
      if (!(error instanceof SocketClosedError)) throw error;
      if (!isSafe(await hub.toolRegistry.find(tool.name, context))) throw outcomeUnknown(tool, error);
    };
    // A shared server runs once, in the hub, where the windows have it too.
    const inHub =
      tool.server !== undefined &&
      hub.servers.isShared(tool.server, caller) &&
      (await askHub((running) => running.ask("call", { ...ownOrigin(), tool: tool.name, args, fresh })).catch(
        afterLoss,
      ));
    if (inHub) return inHub.error ? { report: inHub.report, error: fromPlainError(inHub.error) } : inHub;
    return hub.call(tool.name, args, { ...caller, typed: typedHere(args) }, { signal, fresh, progress });
  }
  /** An approval or a retry may let a run go on whose client has gone, and that is the hub's work. */
  const leavingRuns = <T>(work: Promise<T>): Promise<T> =>
    work.finally(
      () =>
        hub.runs.anyDue() &&
        askHub((running) => running.ask("resume", ownOrigin()), { start: true }).catch(() => undefined),
    );
  return {
    place: { home: host.home.folder },
    async address() {
      const { findListeners } = await import("../../hosts/node/serve/port-announcer.ts");
      return (await findListeners(host)).find(({ dashboardOnly }) => !dashboardOnly)?.url;
    },
    call: (name, args) => leavingRuns(call(name, args)),
    run: (typed) => leavingRuns(typed.consenting(() => run(typed))),
    find: async (name, toCall) => viewOf(await findTool(hub, name, context, toCall)),
    tools: () => toolListing(hub, context, SEARCH_TIMEOUT),
    status: (check) => statusOf(hub, context, check),
    reveal: (secret, user) => hub.vault.reveal(secret, user, caller),
    planLogin: async (server, user) =>
      (await import("../../server/operations/login.ts")).planLogin(hub, caller, server, user),
  };
}

export function withLocalClient<T>(command: HubCommand<T>, reportConfig: boolean): Promise<T> {
  return withHub((local) => command(localClient(local)), { reportConfig });
}
