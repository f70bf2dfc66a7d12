import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { clip } from "../../../lib/json/json.ts";
import { withRetries } from "../../../pipeline/recover.ts";
import type { Issuer, Order } from "../../security/index.ts";
import { repositoryOf } from "./address.ts";
import type { Rights } from "./api/installation-access.ts";
import { type GithubParts, notConfigured } from "./parts.ts";

const PERMISSION = /^([a-z_]+) ?[:=] ?(read|write|admin)$/;
const HINT = 'Scopes are repositories of one account ("acme/shop", or "acme/*") and permissions ("contents:read").';

/** A target such as `github:acme/shop` names a repository too. */
function wanted({ target, scopes }: Order): { owner: string; rights: Rights } {
  const permissions: Record<string, string> = {};
  const owners = new Set<string>();
  const repositories = new Set<string>();
  for (const scope of [...(/^github(?:\.com)?[:/](.+)/i.exec(target)?.slice(1) ?? []), ...scopes]) {
    const [, name, level = ""] = PERMISSION.exec(scope.toLowerCase().replaceAll("-", "_")) ?? [];
    const written = scope.replace(/^repo(sitory)?:/, "");
    if (name) permissions[name] = level;
    else if (written.includes("/")) {
      const { owner, repo } = repositoryOf({ repo: written.replace(/\/\*$/, "/all") });
      owners.add(owner.toLowerCase());
      repositories.add(written.endsWith("/*") ? "*" : repo);
    } else throw new SpineError("validation", `"${clip(scope, 100)}" is not a scope on GitHub.`, { hint: HINT });
  }
  const [owner, other] = owners;
  if (!owner || other)
    throw new SpineError("validation", "A token is for repositories of one account.", { hint: HINT });
  return {
    owner,
    rights: {
      ...(!repositories.has("*") && { repositories: [...repositories] }),
      ...(Object.keys(permissions).length > 0 && { permissions }),
    },
  };
}

/** A token's `issuedId` is the address of its GitHub, so that it goes back only there, whatever the config says by then. */
export function installationTokens(parts: GithubParts): Issuer {
  const { host } = parts;
  /** Whether GitHub took the token. */
  const accepts = async (route: string, { value, issuedId }: { value: string; issuedId: string }): Promise<boolean> => {
    const { openClient, throwAsRetryable, statusOf } = await import("./api/client.ts");
    try {
      await openClient(parts, { url: issuedId, authorised: (send) => send(value) }).request(route);
      return true;
    } catch (error) {
      return statusOf(error) === 401 ? false : throwAsRetryable(error);
    }
  };
  return {
    name: "github",
    issues: (type, target) => type.endsWith("_token") && /^github($|[-_.:/])/i.test(target),
    describe(order) {
      if (!host.config.current().config.github) throw notConfigured();
      if (order.caller.user !== OWNER && order.caller.access !== "admin")
        throw new SpineError("denied", "Only the hub's owner and admins may have tokens of its GitHub App.");
      const { owner, rights } = wanted(order);
      const where = rights.repositories?.map((repo) => `${owner}/${repo}`).join(", ") ?? `all repositories of ${owner}`;
      const levels = Object.entries(rights.permissions ?? {}).map(([name, level]) => `${name}:${level}`);
      return `a GitHub installation token (${where}; ${levels.join(", ") || "all of the App's permissions"})`;
    },
    async mint(order) {
      const { owner, rights } = wanted(order);
      const app = await parts.app();
      const place = { owner, repo: rights.repositories?.[0] };
      // Recovery happens here, since the whole call sent again would ask for approval again.
      const { token, expiresAt } = await withRetries(host.clock, new AbortController().signal, () =>
        app.installations.mint(place, rights),
      ).catch((error: unknown) => {
        throw error instanceof SpineError ? new SpineError(error.type, error.message, { hint: error.hint }) : error;
      });
      return { value: token, issuedId: app.settings.url, expiresAt: Math.min(expiresAt, order.expiresAt ?? expiresAt) };
    },
    isLive: (issued) => accepts("GET /installation/repositories?per_page=1", issued),
    revoke: (issued) => accepts("DELETE /installation/token", issued),
  };
}
