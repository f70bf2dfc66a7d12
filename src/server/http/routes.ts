import { type Handler, Hono, type MiddlewareHandler } from "hono";
import { OWNER } from "../../core/caller.ts";
import { SpineError } from "../../core/errors.ts";
import { clip } from "../../lib/json/json.ts";
import { type Requester, restCaller } from "./callers.ts";
import type { McpEndpoints } from "./mcp/endpoints.ts";
import type { OpenRequests } from "./open-requests.ts";
import type { HttpParts } from "./parts.ts";
import { failure, json } from "./responses.ts";
import type { ArchiveEndpoints } from "./rest/archive.ts";
import { EventFeed } from "./rest/events.ts";
import { sendOriginal } from "./rest/evidence.ts";
import { LoginEndpoints } from "./rest/logins.ts";
import { previewSignIn, signIn, signInMethods, signOut, whoAmI } from "./rest/sign-in.ts";
import { callTool, listTools, showTool, takeHookEvent } from "./rest/tools.ts";
import { joinParts, receiveUpload, removeUpload, sendUpload, showUpload } from "./rest/uploads.ts";

/** Shows a secret. This is not a tool, since `spine call` would then print a secret without a terminal. Each reading is logged. */
async function revealSecret({ hub }: HttpParts, { token }: Requester, name: string): Promise<Response> {
  if (token?.kind !== "browser" || token.access !== "admin" || token.tools) {
    throw new SpineError("denied", "A secret is shown only to an admin who has signed in to the dashboard.", {
      hint: "Open it with `spine ui`, or run `spine secret get NAME` in a terminal.",
    });
  }
  return json({ value: await hub.vault.reveal(name, token.user) });
}

/** GET reads the status. POST first starts and probes each server, and takes a snapshot unless it is told not to. */
async function showStatus({ hub, open }: HttpParts, requester: Requester): Promise<Response> {
  const { statusOf } = await import("../operations/status.ts");
  const caller = restCaller(requester);
  const { method, headers } = requester.request;
  const check = method === "POST" && (headers.get("spine-history") === "off" ? "servers" : true);
  return json(await open.during(requester, (signal) => statusOf(hub, { caller, signal }, check)));
}

/** A webhook needs no token, because its signature proves who sent it. */
async function receiveGithubWebhook({ hub }: HttpParts, request: Request): Promise<Response> {
  const receipt = await (await hub.github.inbox()).receive(request);
  return json(receipt, receipt.duplicate ? 200 : 202);
}

/** Gives the reply to `/metrics`. */
export type Metrics = (open: OpenRequests) => Promise<Response>;

type Env = { Variables: { requester: Requester } };

/** The metrics are restricted because they cover all users and name every tool. */
function requireOperator({ token }: Requester): void {
  if (!token || (!token.tools && (token.access === "admin" || token.user === OWNER))) return;
  throw new SpineError("denied", "The metrics are for the home's owner and admins, with a token for all tools.", {
    hint: "`spine token create metrics --scope read` makes one.",
  });
}

function upgradeRequired(): Response {
  const error = new SpineError("validation", "/ws is a WebSocket, and this request asked for no upgrade.", {
    hint: "A proxy in front of the hub must pass on the Upgrade and Connection headers.",
  });
  return failure(error, { status: 426, headers: { Upgrade: "websocket" } });
}

/** A 401 would tell the client that its own token is bad, when it is a service behind the hub that refused. */
const upstreamAuthAs502: MiddlewareHandler<Env> = async (c, next) => {
  await next();
  if (!(c.error instanceof SpineError && c.error.type === "auth")) return;
  // Clearing the response first keeps Hono from copying its WWW-Authenticate header.
  c.res = undefined;
  c.res = failure(c.error, { status: 502 });
};

export function routes(parts: HttpParts, mcp: McpEndpoints, metrics: Metrics): Hono<Env> {
  const { accessControl, open } = parts;
  const feed = new EventFeed(parts);
  const logins = new LoginEndpoints(parts);
  let archiveEndpoints: Promise<ArchiveEndpoints> | undefined;
  const archive = (): Promise<ArchiveEndpoints> =>
    (archiveEndpoints ??= import("./rest/archive.ts").then(({ ArchiveEndpoints }) => new ArchiveEndpoints(parts)));

  const auth: MiddlewareHandler<Env> = async (c, next) => {
    c.set("requester", await accessControl.authenticate(c.req.raw));
    await next();
  };
  const limit: MiddlewareHandler<Env> = (c, next) => {
    accessControl.countRequests(c.var.requester);
    return next();
  };
  const oauth: Handler<Env> = async (c) => (await accessControl.oauth()).fetch(c.req.raw);
  const dashboard: Handler<Env> = async (c) =>
    (await import("./dashboard/files.ts")).dashboardFile(c.req.raw, c.req.param("name") ?? "index.html");

  const app = new Hono<Env>({ strict: false });

  // The two POSTs count against the rate limit by the number of messages in their body.
  app.post("/mcp", auth, (c) => mcp.post(c.var.requester));
  app.post("/messages", auth, (c) => mcp.sse.post(c.var.requester));
  app.on(["GET", "DELETE"], "/mcp", auth, limit, (c) => mcp.sessions.manage(c.var.requester));
  app.get("/sse", auth, limit, (c) => mcp.sse.open(c.var.requester));
  app.get("/ws", auth, limit, upgradeRequired);

  app.get("/api/tools", auth, limit, (c) => listTools(parts, c.var.requester));
  app.post("/api/tools/:name", auth, limit, (c) => callTool(parts, c.var.requester, c.req.param("name")));
  app.get("/api/tools/:name/definition", auth, limit, upstreamAuthAs502, (c) =>
    showTool(parts, c.var.requester, c.req.param("name")),
  );
  app.on(["GET", "POST"], "/api/status", auth, limit, (c) => showStatus(parts, c.var.requester));
  app.post("/api/hook", auth, limit, (c) => takeHookEvent(parts, c.var.requester));
  app.get("/api/events", auth, limit, (c) => feed.open(c.var.requester));
  app.post("/api/secrets/:name", auth, limit, (c) => revealSecret(parts, c.var.requester, c.req.param("name")));

  app.get("/api/logins", auth, limit, upstreamAuthAs502, (c) => logins.describe(c.var.requester));
  app.post("/api/logins", auth, limit, upstreamAuthAs502, (c) => logins.begin(c.var.requester));
  app.post("/api/logins/answer", auth, limit, upstreamAuthAs502, (c) => logins.finish(c.var.requester));

  app.on(["POST", "PUT"], "/api/uploads", auth, limit, (c) => receiveUpload(parts, c.var.requester));
  app.post("/api/uploads/join", auth, limit, (c) => joinParts(parts, c.var.requester));
  app.get("/api/uploads/:id", auth, limit, (c) => showUpload(parts, c.var.requester, c.req.param("id")));
  app.delete("/api/uploads/:id", auth, limit, (c) => removeUpload(parts, c.var.requester, c.req.param("id")));
  app.get("/api/evidence/:id/content", auth, limit, (c) => sendOriginal(parts, c.var.requester, c.req.param("id")));
  app.get("/api/uploads/:id/content", auth, limit, (c) => sendUpload(parts, c.var.requester, c.req.param("id")));

  app.post("/api/export", auth, limit, async (c) => (await archive()).export(c.var.requester));
  app.post("/api/restores", auth, limit, async (c) => (await archive()).begin(c.var.requester));
  app.on(["PUT", "POST", "DELETE"], "/api/restores/:id", auth, limit, async (c) =>
    (await archive()).continue(c.var.requester, c.req.param("id")),
  );

  app.get("/api/me", auth, limit, (c) => whoAmI(parts, c.var.requester));
  app.post("/api/sign-out", auth, limit, (c) => signOut(parts, c.var.requester));
  app.get("/openapi.json", auth, limit, async (c) =>
    (await import("./rest/openapi.ts")).openApi(parts, c.var.requester),
  );
  app.get("/metrics", auth, limit, (c) => {
    requireOperator(c.var.requester);
    return metrics(open);
  });

  // The remaining routes need no token.
  app.post("/api/sign-in", (c) => signIn(parts, c.req.raw));
  app.get("/api/sign-in", () => signInMethods(parts));
  app.post("/api/sign-in/preview", (c) => previewSignIn(parts, c.req.raw));
  app.post("/webhooks/github", (c) => receiveGithubWebhook(parts, c.req.raw));
  app.get("/health", () => json({ status: "ok" }));
  app.on("GET", ["/", "/callback", "/invite", "/assets/:name"], dashboard);
  app.on(["GET", "POST"], "/oauth/*", oauth);
  app.get("/.well-known/*", oauth);

  app.notFound((c) => {
    const lastSegment = c.req.path.split("/").at(-1) ?? "";
    const matching = app.routes.filter(({ path }) => path.replace(/:\w+$/, lastSegment) === c.req.path);
    const Allow = [...new Set(matching.map(({ method }) => method))].join(", ");
    const path = clip(c.req.path, 100);
    if (Allow)
      return failure(new SpineError("validation", `${path} takes ${Allow}.`), { status: 405, headers: { Allow } });
    throw new SpineError("not_found", `There is no HTTP endpoint at ${path}.`, {
      hint: "MCP is at /mcp, /sse and (as a WebSocket) /ws; REST is under /api/tools.",
    });
  });
  return app;
}
