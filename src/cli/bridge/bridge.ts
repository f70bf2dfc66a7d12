import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { WebSocket } from "ws";
import { type ErrorBody, messageOf, SpineError } from "../../core/errors.ts";
import { timeZoneHeader } from "../../core/time-zone.ts";
import { stdioCaller } from "../../hosts/node/local-caller.ts";
import { logConsole, stderrLog } from "../../hosts/node/log.ts";
import { keepAlive } from "../../hosts/node/process/heartbeat.ts";
import { surviveStrayFailures } from "../../hosts/node/process/lifetime.ts";
import { projectName } from "../../hosts/node/projects/project-name.ts";
import { SECOND } from "../../lib/clock.ts";
import { tryParseJson } from "../../lib/json/json.ts";
import { ClientStdio } from "../forwarder/client-stdio.ts";
import { type HubSocket, ReconnectingRelay } from "../forwarder/reconnecting-relay.ts";
import { chatHeader, remoteHub } from "./remote-hub.ts";
import { proxyFor, tunnel } from "./tunnel.ts";

const OPENING_MS = 10 * SECOND;

export interface HubAddress {
  url: URL;
  headers: Record<string, string>;
  proxy: string | undefined;
}

function unreachable({ host }: URL, why: string): SpineError {
  return new SpineError("unavailable", `The hub at ${host} cannot be reached: ${why}.`, {
    hint: "Call again in a moment. If it lasts, check SPINE_URL and that `spine serve` is running there.",
  });
}

function refusal(url: URL, status: number | undefined, body: string): SpineError {
  const { error } = (tryParseJson(body) ?? {}) as { error?: ErrorBody };
  if (typeof error?.message !== "string") return unreachable(url, `it answered HTTP ${status}`);
  const hint =
    error.type === "auth"
      ? "Set SPINE_TOKEN to a token of your own: from the link that `spine user add NAME` gives a colleague, or from `spine token create NAME` on the hub."
      : error.hint;
  return new SpineError(error.type, `The hub at ${url.host} refused the connection. ${error.message}`, { hint });
}

const causeOf = (error: NodeJS.ErrnoException): string => error.code ?? messageOf(error);

async function openSocket({ url, headers, proxy }: HubAddress): Promise<WebSocket> {
  const tunnelled =
    proxy &&
    (await tunnel(proxy, url, OPENING_MS).catch((error) => {
      throw unreachable(url, `the proxy in HTTPS_PROXY or HTTP_PROXY failed (${causeOf(error)})`);
    }));
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url, "mcp", {
      headers,
      handshakeTimeout: OPENING_MS,
      perMessageDeflate: false,
      ...(tunnelled && { createConnection: () => tunnelled }),
    });
    socket.on("error", (error) => reject(unreachable(url, causeOf(error))));
    socket.on("unexpected-response", async (_request, response) => {
      reject(refusal(url, response.statusCode, await text(response).catch(() => "")));
      socket.terminate();
    });
    socket.on("open", () => {
      keepAlive(socket);
      resolve(socket);
    });
  });
}

function addressIn(env: NodeJS.ProcessEnv): HubAddress {
  const { base, headers } = remoteHub(env);
  const url = new URL(`${base.replace("http", "ws")}/ws`);
  return { url, headers, proxy: proxyFor(url, env) };
}

/** Throws if the bridge could not connect. It sends no message, so the hub stores nothing. */
export async function tryBridge(env: NodeJS.ProcessEnv): Promise<void> {
  (await openSocket(addressIn(env))).terminate();
}

/** Clients give a server as little as ten seconds to start. */
const PATIENCE_MS = 8 * SECOND;

/** `spine mcp` with `SPINE_URL` set: passes one client's messages to a shared hub, and opens no home of its own. */
export async function bridge(env: NodeJS.ProcessEnv): Promise<void> {
  const log = stderrLog(env, "warn");
  logConsole(log);
  const hub = addressIn(env);
  // The same name on every socket is what keeps the client in its Spine session.
  const headers = { ...hub.headers, "Spine-Connection": randomUUID(), ...chatHeader(env.CLAUDE_CODE_SESSION_ID) };
  const { project } = stdioCaller(env, "");
  const naming = project && projectName(project, env).then(encodeURIComponent);

  async function connect(): Promise<HubSocket> {
    const name = await naming;
    const all = { ...headers, ...timeZoneHeader(), ...(name && { "Spine-Project": name }) };
    const socket = await openSocket({ ...hub, headers: all });
    return {
      send: (text) => socket.send(text),
      close: () => socket.close(),
      listen: (message, closed) => socket.on("message", (data) => message(String(data))).on("close", closed),
    };
  }

  const client = new ClientStdio({ message: (message, text) => link.send(message, text), left: () => process.exit(0) });
  const link: ReconnectingRelay = new ReconnectingRelay({
    connect,
    toClient: (message, text) => client.send(message, text),
    problem: ({ message, hint }) => log("warn", message, { hint }),
    patienceMs: PATIENCE_MS,
    // The other hub may be of a version that would run any call again.
    resendsCalls: false,
  });
  surviveStrayFailures(log);
}
