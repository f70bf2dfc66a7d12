import { mayUseServer } from "../../core/access.ts";
import { OWNER } from "../../core/caller.ts";
import { describeProblem } from "../../core/config/load.ts";
import { OWNER_MUST_MEND } from "../../core/config/report.ts";
import type { RequestContext } from "../../core/tool/call.ts";
import type { Hub } from "../../hub.ts";
import { eachAtOnce } from "../../lib/each-at-once.ts";
import type { HealthReport, ServiceView } from "../../modules/gateway/index.ts";

export interface HubStatus extends HealthReport {
  project: string | null;
  platform: string;
  /** In full only for the owner in person, since they quote the config. */
  config_problems: string[];
  config_usable: boolean;
}

// Starting every server at once would make each look slow.
const CHECKS_AT_ONCE = 8;

async function checkServers(hub: Hub, context: RequestContext): Promise<void> {
  const { caller, signal } = context;
  await eachAtOnce(hub.servers.status(caller), CHECKS_AT_ONCE, async ({ name }) => {
    if (!signal.aborted && mayUseServer(caller, name)) await hub.servers.check(name, context);
  });
}

async function takeSnapshot(hub: Hub, { caller, signal }: RequestContext): Promise<void> {
  const { error } = await hub.call("consciousness_capture_snapshot", {}, caller, { signal });
  if (error) throw error;
}

/** What `spine status` shows. With `check`, each server is started and probed first. `"servers"` records nothing of that. */
export async function statusOf(hub: Hub, context: RequestContext, check: boolean | "servers"): Promise<HubStatus> {
  // Resources, unlike tools, leave nothing in the history: looking at the status is not part of anyone's work.
  const read = async <T>(uri: string): Promise<T> => {
    const { contents } = await hub.resources.read(uri, context);
    return JSON.parse((contents as [{ text: string }])[0].text);
  };
  if (check) await checkServers(hub, context);
  if (check === true) await takeSnapshot(hub, context);
  // Read side by side, the two share one probe of each watched service.
  const [{ services }, { anomalies, predictions }] = await Promise.all([
    read<{ services: ServiceView[] }>("spine://services"),
    read<{ [Field in "anomalies" | "predictions"]: { details: HealthReport[Field] } }>("spine://awareness"),
  ]);
  const { config } = hub.services.host;
  const { problems } = config.current();
  const usable = !problems.some(({ effect }) => effect === "file");
  const vaguely = usable ? [] : [OWNER_MUST_MEND];
  const { project, platform, user, person } = context.caller;
  return {
    project: project?.id ?? null,
    platform,
    config_problems: person && user === OWNER ? problems.map((one) => describeProblem(one, config.location)) : vaguely,
    config_usable: usable,
    services,
    anomalies: anomalies.details,
    predictions: predictions.details,
  };
}
