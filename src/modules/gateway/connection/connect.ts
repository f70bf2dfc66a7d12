import { OWNER } from "../../../core/caller.ts";
import { expandWithSecrets, type SecretSource } from "../../../core/config/expand.ts";
import { sureKeysIn } from "../../../core/config/plain-keys.ts";
import { isUserSecret } from "../../../core/config/user-secrets.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { ChannelListener, ClientWindow, ServerProcess } from "../../../core/host/machine.ts";
import { isModern } from "../../../core/mcp.ts";
import type { ClientHandshake } from "../../../core/single-server.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import { withLoginAsHeader } from "../../../lib/url-login.ts";
import type { SignedFetch, ToolsSeen } from "../../security/index.ts";
import { folderOf, ownNameOf, type ServerSpec, type Target } from "../lifecycle/specs.ts";
import { withLauncherMessages } from "../sandbox/launcher-messages.ts";
import { handshake, type Profile, wasRejected } from "./handshake.ts";
import type { Endpoint } from "./http-channel.ts";
import { type OpenChannel, type RpcEvents, ServerRpcClient } from "./server-rpc-client.ts";

function stdioChannel(start: (listener: ChannelListener) => Promise<ServerProcess>, sandboxed: boolean): OpenChannel {
  return async (given) => {
    const events = sandboxed ? withLauncherMessages(given) : given;
    const { send, stop, isSuspended, keep, resumed } = await start({
      ...events,
      unsent: (id, reason) => events.unsent(id, new SpineError("unavailable", reason, { fault: { ran: "no" } })),
      closed: (reason) => events.lost(new SpineError("unavailable", reason, { fault: { ran: "maybe" } })),
    });
    return {
      streams: false,
      holdsState: () => true,
      send: async (message) => send(message),
      close: stop,
      isSuspended,
      keep,
      resumed,
    };
  };
}

/** What the gateway needs from other features. */
export interface GatewayPorts {
  /** `catchUp` teaches the redactor the whole vault, since a server can come by secrets that it was not given. */
  secrets: SecretSource & { catchUp(): Promise<void> | undefined };
  fetchFor: SignedFetch;
  toolsSeen: ToolsSeen;
  isBuiltIn(name: string): boolean;
}

interface ConnectRequest {
  spec: ServerSpec;
  user: string;
  /** The window of the client that it is started for, if that is on this machine. */
  window: ClientWindow | undefined;
  client: ClientHandshake;
  known: Profile | undefined;
  /** Aborts the attempt, and closes its connection. */
  signal: AbortSignal;
  /** Makes the event handlers for each connection that is tried. */
  events(rpcClient: () => ServerRpcClient): RpcEvents;
}

export interface Connection {
  rpcClient: ServerRpcClient;
  profile: Profile;
}

/** What a later hub needs in order to go on with a server that has had its handshake. */
type KeptSession = { profile: Profile; envelope: JsonObject | undefined };

export function endpointOf({ url = "", headers }: Target): Omit<Endpoint, "fetch"> {
  if (!URL.canParse(url)) throw new SpineError("not_configured", 'Its "url" is not a valid address.');
  return withLoginAsHeader(url, headers);
}

/** Fills in the target's secrets, and has the redactor hide them in whatever the server says. */
async function withSecrets(
  { redactor }: Services,
  source: SecretSource,
  { spec, user }: ConnectRequest,
): Promise<Target> {
  const resolve = async (reference: string): Promise<string> => {
    const value = await source.resolve(reference, spec.entry.shared ? undefined : user);
    redactor.given(value, ownNameOf(spec), isUserSecret(reference) ? user : undefined);
    return value;
  };
  const target = await expandWithSecrets(spec.target, spec.variables, { resolve });
  for (const key of sureKeysIn(target)) redactor.learn(key, OWNER);
  return target;
}

/** Starts or reaches a server, over whichever transport and revision it speaks. */
export async function connectToServer(
  services: Services,
  ports: GatewayPorts,
  request: ConnectRequest,
): Promise<Connection> {
  const { host } = services;
  const { spec, client, known, signal } = request;
  // A `--server` connection first tries the revision that its client speaks.
  const knownEra = known?.era ?? (isModern(client.revision) ? undefined : "legacy");
  await ports.secrets.catchUp();
  const target = await withSecrets(services, ports.secrets, request);

  const attempt = async (open: OpenChannel, era: Profile["era"] | undefined): Promise<Connection> => {
    signal.throwIfAborted();
    const rpcClient: ServerRpcClient = new ServerRpcClient(
      host.clock,
      request.events(() => rpcClient),
    );
    signal.addEventListener("abort", () => void rpcClient.close(), { once: true });
    try {
      await rpcClient.open(open);
      const kept = rpcClient.channel.resumed?.session as KeptSession | undefined;
      if (kept) rpcClient.envelope = kept.envelope;
      const profile = kept?.profile ?? (await handshake(host.clock, rpcClient, client, era));
      rpcClient.channel.keep?.({ profile, envelope: rpcClient.envelope } satisfies KeptSession);
      return { rpcClient, profile };
    } catch (error) {
      void rpcClient.close();
      throw error;
    }
  };

  if (target.openapi) {
    const { openApiChannel } = await import("../openapi/channel.ts");
    return attempt(openApiChannel(services, target, signal), "legacy");
  }

  if (target.command && host.machine) {
    const { machine } = host;
    const { window } = request;
    const { args = [], env = {}, cwd } = target;
    const own = { name: spec.name, command: target.command, args, env, cwd, project: folderOf(spec) };
    // Of a server that another connection wraps, the folder that its client gave it shows the worktree.
    const project = own.project ?? (spec.wrapped?.project ? cwd : undefined);
    const command = spec.sandbox ? await machine.sandboxed(own, { ...spec.sandbox.folders, project }) : own;
    const open = stdioChannel(
      (listener) =>
        window && !spec.entry.shared
          ? window.startServer(command, listener)
          : machine.startServer(command, listener, window?.env),
      spec.sandbox !== undefined,
    );
    return attempt(open, knownEra).catch((error: unknown) => {
      // Some older servers exit when the first thing that they hear is not `initialize`.
      if (knownEra === "legacy" || !(error instanceof SpineError) || !error.fault || error.fault.lasting) throw error;
      return attempt(open, "legacy");
    });
  }

  const { sseChannel, streamableChannel } = await import("./http-channel.ts");
  const { url, headers } = endpointOf(target);
  const endpoint = { url, headers, fetch: ports.fetchFor({ name: spec.name, url }, request.user) };
  const overSse = async (): Promise<Connection> => {
    const { rpcClient, profile } = await attempt(sseChannel(services, endpoint, signal), "legacy");
    return { rpcClient, profile: { ...profile, sse: true } };
  };
  const overHttp = (): Promise<Connection> => attempt(streamableChannel(services, endpoint), knownEra);
  if (target.type) return target.type === "sse" ? overSse() : overHttp();
  const [likely, other] = known?.sse ? [overSse, overHttp] : [overHttp, overSse];
  return likely().catch((error: unknown) => {
    if (!wasRejected(error) && !known?.sse) throw error;
    return other().catch(() => Promise.reject(error));
  });
}
