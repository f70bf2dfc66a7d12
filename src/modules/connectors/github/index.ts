// The GitHub connector acts as a GitHub App: it reads and writes pull requests, takes webhooks and mints tokens.

import type { Feature, Job, Services } from "../../../core/feature.ts";
import type { Host } from "../../../core/host/host.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { expiredBefore } from "../../../db/retention.ts";
import { inSlices } from "../../../db/slices.ts";
import { type Cancel, DAY, every, HOUR, SECOND } from "../../../lib/clock.ts";
import type { Issuer } from "../../security/index.ts";
import { githubCheck } from "../tools/github-check.ts";
import { githubComment } from "../tools/github-comment.ts";
import { githubLabel } from "../tools/github-label.ts";
import { githubPullGet } from "../tools/github-pull-get.ts";
import { githubPullSummarize } from "../tools/github-pull-summarize.ts";
import { githubStatus } from "../tools/github-status.ts";
import type { GithubApp } from "./api/github-app.ts";
import { installationTokens } from "./issuer.ts";
import { expanded, type GithubParts, type GithubPorts, notConfigured } from "./parts.ts";
import type { WebhookReceiver } from "./webhooks/webhook-receiver.ts";

// Deliveries are kept for longer than GitHub offers to redeliver them, so that duplicates are recognised.
const KEPT_FOR = 7 * DAY;
const PAGE = 500;

function deliveryExpiry(host: Host): Job {
  const sql = `DELETE FROM github_deliveries WHERE rowid IN
    (SELECT rowid FROM github_deliveries WHERE state IN ('done', 'failed') AND due_at < ? LIMIT ?) RETURNING 1`;
  return {
    name: "expire-github-deliveries",
    everyMs: HOUR,
    // The queue itself looks for these whenever the hub is awake.
    dueAt: () =>
      host.db.get<{ due_at: number }>(
        "SELECT due_at FROM github_deliveries WHERE state IN ('queued', 'started') ORDER BY due_at LIMIT 1",
      )?.due_at,
    run: (lock, signal) =>
      inSlices(host, lock, signal, () => host.db.all(sql, expiredBefore(host, KEPT_FOR), PAGE).length === PAGE),
  };
}

const POLL_MS = 2 * SECOND;

export interface GithubFeature extends Feature {
  issuer: Issuer;
  inbox(): Promise<Pick<WebhookReceiver, "receive">>;
}

export function createGithub(services: Services, ports: GithubPorts): GithubFeature {
  const { host } = services;
  let cached: { from: string; app: GithubApp } | undefined;
  function requireApp(): void {
    if (!host.config.current().config.github) throw notConfigured();
  }
  /** Reports a missing App before the arguments are validated, since no arguments could succeed. */
  function needingApp(tool: Tool): Tool {
    const { validate } = tool;
    tool.validate = (args, context) => {
      requireApp();
      return validate(args, context);
    };
    return tool;
  }
  const parts: GithubParts = {
    ...services,
    ...ports,
    // The App and its tokens are kept until the config or one of its secrets changes.
    async app() {
      const { github } = host.config.current().config;
      if (!github) throw notConfigured();
      const { GithubApp, checkSettings } = await import("./api/github-app.ts");
      const { appId, privateKey, url = "https://api.github.com" } = github;
      const settings = await expanded(parts, { appId: String(appId), privateKey, url });
      const from = JSON.stringify(settings);
      if (cached?.from !== from) {
        const checked = checkSettings(settings);
        for (const key of [settings.privateKey, checked.privateKey]) services.redactor.learn(key);
        cached = { from, app: new GithubApp(parts, checked) };
      }
      return cached.app;
    },
  };
  let opened: Promise<WebhookReceiver> | undefined;
  const inbox = (): Promise<WebhookReceiver> => {
    opened ??= import("./webhooks/webhook-receiver.ts").then(({ WebhookReceiver }) => new WebhookReceiver(parts));
    return opened;
  };
  let stopPolling: Cancel | undefined;
  return {
    tools: [githubPullGet, githubComment, githubLabel, githubCheck, githubPullSummarize, githubStatus].map((tool) =>
      needingApp(tool(parts)),
    ),
    jobs: [deliveryExpiry(host)],
    issuer: installationTokens(parts),
    inbox,
    start() {
      // Polling picks up the deliveries that wait for a retry, and those of a process that died.
      stopPolling = every(host.clock, POLL_MS, async () => {
        if (host.config.current().config.github?.webhookSecret) (await inbox()).queue.wake();
      });
    },
    async close() {
      stopPolling?.();
      await (await opened)?.queue.close();
    },
  };
}
