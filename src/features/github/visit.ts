import type { CallContext } from "../../core/call.ts";
import { MINUTE } from "../../core/clock.ts";
import type { Offload } from "../../core/cpu-task.ts";
import { sha256 } from "../../core/ids.ts";
import { withLease } from "../../store/lease-turns.ts";
import type { Repository } from "./address.ts";
import type { App } from "./api/app.ts";
import type { Client } from "./api/client.ts";
import type { GithubParts } from "./parts.ts";

const TURN_LASTS = 2 * MINUTE;

/** One call's work in one repository. */
export interface Visit {
  client: Client;
  app: App;
  repository: Repository;
  signal: AbortSignal;
  offload: Offload;
}

export async function visit(
  parts: GithubParts,
  { owner, repo }: Repository,
  context: CallContext,
  beforeRequest?: () => void,
): Promise<Visit> {
  const app = await parts.app();
  const repository = { owner, repo };
  const client = app.installations.client(repository, context, beforeRequest);
  return { client, app, repository, signal: context.signal, offload: parts.host.offload };
}

/** GitHub has no conditional writes, so work that reads and then writes takes turns, among all processes on the home. */
export function inTurn<T>(
  parts: GithubParts,
  place: Repository & { number?: number },
  context: CallContext,
  work: (visit: Visit) => Promise<T>,
): Promise<T> {
  // A lease's row stays for good, so all pull requests share 4,096 of them.
  const name = `github:${sha256(`${place.owner}/${place.repo}#${place.number}`.toLowerCase()).slice(0, 3)}`;
  return withLease(parts.host, { name, ttlMs: TURN_LASTS }, context.signal, async (lease) =>
    work(await visit(parts, place, context, () => lease.commit(() => undefined))),
  );
}
