import { mayUse } from "../../core/access.ts";
import { type Caller, OWNER } from "../../core/caller.ts";
import { expandWithSecrets } from "../../core/config/expand.ts";
import { ownerMustMend } from "../../core/config/report.ts";
import { SpineError } from "../../core/errors.ts";
import { hasServer } from "../../core/group-access.ts";
import { actingFor } from "../../core/oversight.ts";
import type { Hub } from "../../hub.ts";
import { didYouMean } from "../../lib/nearest.ts";
import { endpointOf, type ServerSpec, specsFor } from "../../modules/gateway/index.ts";
import type { SignIn } from "../../modules/security/index.ts";

/** A login that can be begun, once something listens for the issuer's answer. */
export interface LoginPlan {
  callbackPort?: number;
  begin(redirectUrl: string): Promise<SignIn>;
}

function remoteServer({ services }: Hub, caller: Caller, name: string): ServerSpec {
  const specs = specsFor(services.host, caller.project).filter((one) => hasServer(caller, one.name));
  const spec = specs.find((one) => one.name === name);
  if (!spec) {
    const names = specs.map((one) => one.name);
    throw new SpineError("not_found", `No server is named "${name}" here.${didYouMean(name, names)}`, {
      hint: "`spine status` lists the servers. For a project's own, run this in that project.",
    });
  }
  if (spec.unreadable && caller.user !== OWNER) throw ownerMustMend();
  if (spec.problem) throw spec.problem;
  if (spec.target.command) {
    throw new SpineError("validation", `"${name}" is a local program, and only a remote server has a login.`, {
      hint: "Store its key with `spine secret set NAME`, and refer to that in its entry.",
    });
  }
  return spec;
}

export async function planLogin(hub: Hub, caller: Caller, server: string, named?: string): Promise<LoginPlan> {
  // A new login replaces the old one.
  if (!mayUse(caller, hub.toolRegistry.requireBuiltIn("login_remove")))
    throw new SpineError("denied", "Signing in to a server is for people, in the dashboard or at the command line.");
  const user = actingFor(caller, named);
  if (user !== OWNER) hub.users.store.require(user);
  const { entry, target, variables } = remoteServer(hub, caller, server);
  if (entry.shared && user !== OWNER) {
    throw new SpineError("validation", `"${server}" is shared, so everyone uses the owner's login.`, {
      hint: "Sign in as the owner, with no --user.",
    });
  }
  const { oauth, ...expanded } = await expandWithSecrets({ ...target, oauth: entry.oauth }, variables, hub.vault, user);
  return {
    callbackPort: oauth?.callbackPort,
    begin: (redirectUrl) => hub.logins.begin({ ...endpointOf(expanded), server, user, oauth, redirectUrl }, caller),
  };
}
