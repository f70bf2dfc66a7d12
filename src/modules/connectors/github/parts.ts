import { expandWithSecrets, type SecretSource } from "../../../core/config/expand.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Offload } from "../../../core/host/host.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { withLock } from "../../../db/with-lock.ts";
import { MINUTE } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/ids.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import type { Chronicle, Consent } from "../../security/index.ts";
import type { WorkflowsFeature } from "../../workflows/index.ts";
import type { Repository } from "./address.ts";
import type { Client } from "./api/client.ts";
import type { GithubApp } from "./api/github-app.ts";

export interface GithubPorts extends Pick<WorkflowsFeature, "fire" | "firesTriggers" | "retry" | "follow"> {
  toolRegistry: ToolRegistry;
  consent: Consent;
  secrets: SecretSource;
  chronicle: Chronicle;
}

export interface GithubParts extends Services, GithubPorts {
  /** The App as the config has it now. Throws `not_configured`. */
  app(): Promise<GithubApp>;
}

export function notConfigured(): SpineError {
  return new SpineError("not_configured", "No GitHub App is set up.", {
    hint: `Register one as docs/reference/github.md shows, store its key with \`spine secret set gh-key < key.pem\`, and add "github": {"appId": ID, "privateKey": "\${secret:gh-key}"} to Spine's config.json.`,
  });
}

export function expanded<T>({ host, secrets }: Omit<GithubParts, "app">, value: T): Promise<T> {
  return expandWithSecrets(value, { env: host.env, homeFolder: host.machine?.homeFolder }, secrets);
}

/** Removes known secrets from text that goes to GitHub. The App is opened first, so that its key is among them. */
export async function redactedForGithub<T>({ app, redactor }: GithubParts, value: T): Promise<T> {
  await app();
  return redactor.known(value);
}

const LOCK_MS = 2 * MINUTE;

/** One call's work in one repository. */
export interface RepositoryAccess {
  client: Client;
  app: GithubApp;
  repository: Repository;
  signal: AbortSignal;
  offload: Offload;
}

export async function openRepository(
  parts: GithubParts,
  { owner, repo }: Repository,
  context: CallContext,
  beforeRequest?: () => void,
): Promise<RepositoryAccess> {
  const app = await parts.app();
  const repository = { owner, repo };
  const client = app.installations.client(repository, context, beforeRequest);
  return { client, app, repository, signal: context.signal, offload: parts.host.offload };
}

/** Runs `work` under a lock that all processes share, because GitHub has no conditional writes. */
export function withRepositoryLock<T>(
  parts: GithubParts,
  place: Repository & { number?: number },
  context: CallContext,
  work: (access: RepositoryAccess) => Promise<T>,
): Promise<T> {
  // A lock's row stays for good, so all pull requests share 4,096 of them.
  const name = `github:${sha256(`${place.owner}/${place.repo}#${place.number}`.toLowerCase()).slice(0, 3)}`;
  return withLock(parts.host, { name, ttlMs: LOCK_MS }, context.signal, async (lock) =>
    work(await openRepository(parts, place, context, () => lock.commit(() => undefined))),
  );
}
