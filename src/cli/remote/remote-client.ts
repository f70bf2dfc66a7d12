import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { parse, resolve } from "node:path";
import { messageOf, SpineError, toSpineError } from "../../core/errors.ts";
import { resultObject } from "../../core/tool/result.ts";
import { rename } from "../../hosts/node/files/files.ts";
import { locateHome } from "../../hosts/node/home.ts";
import { clearBeside, noteUnfinished, temporaryFor } from "../../hosts/node/upkeep/leftovers.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import type { LoginPlan } from "../../server/operations/login.ts";
import type { HubClient, HubCommand, Outcome, TypedCall } from "../hub-client/hub-client.ts";
import { callTool, type Remote, runToEnd } from "./calls.ts";
import { InterruptHandler, RemoteHubConnection } from "./connection.ts";
import { pathToUpload, runWithUploads } from "./uploads.ts";

/** In the working folder, whatever name the hub gives, and never in another file's place. */
function freePath(filename: string): string {
  const { name, ext } = parse(filename.replace(/[\\/:\p{Cc}]|^\./gu, "_"));
  for (let copy = 1; ; copy++) {
    const path = resolve(`${name}${copy === 1 ? "" : `-${copy}`}${ext}`);
    if (!existsSync(path)) return path;
  }
}

/** Fetches the file that an export has left on the hub, and gives the result with its path on this machine. */
async function withDownload({ hub, interruption }: Remote, exported: JsonObject): Promise<JsonObject> {
  const { id, download, expires_at: _expires, ...rest } = exported;
  const upload = /^(\/api\/uploads\/\w+)\/content$/.exec(String(download))?.[1];
  if (!upload) return exported;
  const path = freePath(String(rest.filename));
  const partial = temporaryFor(path, "part");
  clearBeside(path);
  process.once("exit", noteUnfinished(locateHome(), partial));
  const discard = (): Promise<void> => rm(partial, { force: true });
  const hash = createHash("sha256");
  async function* hashed(): AsyncGenerator<Uint8Array> {
    const { body } = await hub.request(`${upload}/content`, { signal: interruption.signal });
    for await (const chunk of body ?? []) {
      hash.update(chunk);
      yield chunk;
    }
  }
  try {
    await interruption.during(() => writeFile(partial, hashed(), { mode: 0o600, flag: "wx", flush: true }), discard);
    if (hash.digest("hex") !== rest.sha256) throw new Error("what arrived does not match its SHA-256");
    await rename(partial, path);
  } catch (error) {
    await discard();
    throw new SpineError("unavailable", `The export was made, but not saved as ${path}: ${messageOf(error)}`, {
      hint: `Export again, or GET ${hub.base}${download} with your token within a day.`,
    });
  }
  await hub.request(upload, { method: "DELETE" }).catch(() => undefined);
  return { id, path, ...rest };
}

/** The hub runs the sign-in, and waits for its answer until `signal` aborts. */
async function planLogin(
  hub: RemoteHubConnection,
  server: string,
  user: string | undefined,
  signal: AbortSignal,
): Promise<LoginPlan> {
  const path = `/api/logins?${new URLSearchParams({ server, ...(user && { user }) })}`;
  const { callback_port } = await hub.json<{ callback_port?: number }>(path, { signal });
  return {
    callbackPort: callback_port,
    async begin(redirectUrl) {
      const { headers, body } = await hub.request(path, { json: { redirect_url: redirectUrl }, signal, safe: true });
      // The stream is read so that it stays open. If it breaks, the hub refuses the answer and says why.
      body?.pipeTo(new WritableStream()).catch(() => undefined);
      const [url, state] = [headers.get("spine-login-page") ?? "", headers.get("spine-login-state")];
      // The address is handed to the system to open, which would also run what any other scheme names.
      if (!/^https?:\/\//.test(url) || !state)
        throw new SpineError("unavailable", "The hub gave no page to sign in at.");
      return {
        url,
        state,
        finish: async (answer) =>
          void (await hub.json("/api/logins/answer", { json: { query: String(answer) }, signal })),
      };
    },
  };
}

/** These built-in tools, which commands call by name, are safe to send again. */
const ONLY_READS = /_(list|read|search)$/;

async function run(remote: Remote, call: TypedCall): Promise<Outcome> {
  const path = pathToUpload(call);
  const outcome = await (path ? runWithUploads(remote, call, path) : runToEnd(remote, call));
  if (outcome.error || outcome.report.tool !== "case_export") return outcome;
  return { ...outcome, result: { data: await withDownload(remote, resultObject(outcome.result)) } };
}

/** A hub shows a secret only to a sign-in, so the command makes one, as the dashboard does, and ends it. */
async function reveal(hub: RemoteHubConnection, secret: string, user: string | undefined): Promise<string> {
  if (user !== undefined && user !== (await hub.identity()).user) {
    throw new SpineError("denied", "A remote hub shows a secret only to its own user.", {
      hint: "Use that user's admin token, or run this on the hub's machine.",
    });
  }
  const { code } = await callTool(hub, "token_sign_in_code", { json: {}, safe: true });
  const { token } = await hub.json("/api/sign-in", { json: { code }, safe: true });
  const signedIn = { method: "POST", headers: { Authorization: `Bearer ${token}` }, safe: true };
  try {
    return (await hub.json<{ value: string }>(`/api/secrets/${encodeURIComponent(secret)}`, signedIn)).value;
  } finally {
    await hub.request("/api/sign-out", signedIn);
  }
}

function remoteClient(remote: Remote, ended: AbortSignal): HubClient {
  const { hub } = remote;
  const { signal } = remote.interruption;
  return {
    place: { hub: hub.base },
    address: async () => hub.base,
    call: (name, args = {}) => callTool(hub, name, { json: args, signal, safe: ONLY_READS.test(name) }),
    run: (call) =>
      run(remote, call).catch((error) => {
        signal.throwIfAborted();
        return { report: { tool: call.tool.name, notices: [], recovery: [] }, error: toSpineError(error) };
      }),
    find: (name, toCall) =>
      hub.json(`/api/tools/${encodeURIComponent(name)}/definition${toCall ? "?call" : ""}`, { signal }),
    tools: () => hub.json("/api/tools?wait", { signal }),
    status: (check) => hub.json("/api/status", { method: check ? "POST" : "GET", signal, safe: true }),
    reveal: (secret, user) => reveal(hub, secret, user),
    planLogin: (server, user) => planLogin(hub, server, user, ended),
  };
}

export async function withRemoteClient<T>(command: HubCommand<T>): Promise<T> {
  const remote = { hub: new RemoteHubConnection(), interruption: new InterruptHandler() };
  const ending = new AbortController();
  try {
    await remote.hub.identity();
    return await command(remoteClient(remote, ending.signal));
  } finally {
    ending.abort();
    // The interruption ends the process, once it has cleared up.
    if (remote.interruption.signal.aborted) await new Promise(() => undefined);
  }
}
