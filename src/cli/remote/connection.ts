import { constants } from "node:os";
import { COMMAND_LINE } from "../../core/caller.ts";
import { SpineError } from "../../core/errors.ts";
import { awaitReply, KEEP_ALIVE } from "../../core/network/through-proxies.ts";
import { timeZoneHeader } from "../../core/time-zone.ts";
import { VERSION } from "../../core/version.ts";
import { commandLineCaller } from "../../hosts/node/local-caller.ts";
import { createFetch } from "../../hosts/node/network/outbound-fetch.ts";
import { projectName } from "../../hosts/node/projects/project-name.ts";
import { SECOND, systemClock, within } from "../../lib/clock.ts";
import { stringifyExact, tryParseExact } from "../../lib/json/exact-json.ts";
import { isObject, type JsonObject } from "../../lib/json/json.ts";
import { remoteHub } from "../bridge/remote-hub.ts";
import { brokenConnection, notAHub, refusal } from "./failures.ts";

const GREETING_MS = 15 * SECOND;

export interface HubRequest {
  /** By default POST with a body, and GET without. */
  method?: string;
  json?: JsonObject;
  body?: Uint8Array;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** Sending it twice is harmless, as with any GET. Otherwise a cut connection is `outcome_unknown`. */
  safe?: boolean;
}

/** What `/api/me` says. */
export interface Identity {
  user: string;
  scope: string;
  tools: string[] | null;
  token: { name: string } | null;
  expires_at: string | null;
  version: string;
}

const methodOf = ({ method, json, body }: HubRequest): string => method ?? (json || body ? "POST" : "GET");
const isSafe = (request: HubRequest): boolean => request.safe ?? methodOf(request) === "GET";

/** Requests to the hub in `SPINE_URL`. Every failure is a `SpineError` that names its cause. */
export class RemoteHubConnection {
  readonly base: string;
  /** The name on the hub of the project that the command is run in. */
  readonly project: Promise<string | undefined>;
  readonly #headers: Record<string, string>;
  readonly #fetch: typeof fetch;
  #identity: Promise<Identity> | undefined;

  constructor(env: NodeJS.ProcessEnv = process.env) {
    const { base, headers } = remoteHub(env);
    const { project } = commandLineCaller(env);
    this.base = base;
    this.project = Promise.resolve(project && projectName(project, env));
    this.#headers = { ...headers, "User-Agent": `${COMMAND_LINE}/${VERSION}` };
    this.#fetch = createFetch(env);
  }

  /** Asked before anything is sent that matters, so that no secret or file goes to a wrong address. */
  identity(): Promise<Identity> {
    this.#identity ??= this.#greet();
    return this.#identity;
  }

  /** The reply, whatever its status. */
  async send(path: string, request: HubRequest = {}): Promise<Response> {
    const { json, body, headers, signal } = request;
    const project = await this.project;
    const init = {
      method: methodOf(request),
      headers: {
        ...this.#headers,
        ...timeZoneHeader(),
        ...(project && { "Spine-Project": encodeURIComponent(project) }),
        ...(json && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: json ? stringifyExact(json) : body,
      signal,
      redirect: "error",
    };
    return this.#fetch(this.base + path, init as RequestInit).catch((error) => this.#broke(error, request));
  }

  /** The same, for a reply that is JSON and may take longer than a proxy waits in silence. */
  async sendAndWait(path: string, request: HubRequest): Promise<Response> {
    const response = await this.send(path, { ...request, headers: { ...KEEP_ALIVE, ...request.headers } });
    return awaitReply(response).catch((error) => this.#broke(error, request));
  }

  /** A successful reply, with its body still to be read. */
  async request(path: string, request: HubRequest = {}): Promise<Response> {
    const response = await this.send(path, request);
    if (!response.ok) await this.read(response, request);
    return response;
  }

  async json<T = JsonObject>(path: string, request: HubRequest = {}): Promise<T> {
    return (await this.read(await this.sendAndWait(path, request), request)) as T;
  }

  /** The object in a reply to `request`. Unless it is `accepted`, the error that it stands for is thrown. */
  async read(response: Response, request: HubRequest, accepted = response.ok): Promise<JsonObject> {
    const body = tryParseExact(await response.text().catch((error) => this.#broke(error, request)));
    if (!accepted) throw refusal(this.base, response, body, isSafe(request));
    if (!isObject(body)) throw notAHub(this.base, response);
    return body;
  }

  #broke(error: unknown, request: HubRequest): never {
    request.signal?.throwIfAborted();
    throw brokenConnection(this.base, error, isSafe(request));
  }

  async #greet(): Promise<Identity> {
    const asking = new AbortController();
    const response = await within(systemClock, GREETING_MS, this.send("/api/me", { signal: asking.signal }));
    if (!response) {
      asking.abort();
      throw new SpineError("timeout", `The hub at ${this.base} did not answer within ${GREETING_MS / SECOND} s.`, {
        hint: "Check SPINE_URL, and any proxy in HTTPS_PROXY.",
      });
    }
    const identity = await this.read(response, {});
    if (typeof identity.scope !== "string") throw notAHub(this.base, response);
    return identity as unknown as Identity;
  }
}

const CLEAN_UP_MS = 3 * SECOND;

/** Ctrl-C ends the requests in flight, and clears up on the hub before the command exits. */
export class InterruptHandler {
  readonly #stop = new AbortController();
  readonly #cleanUps = new Set<() => unknown>();
  readonly signal = this.#stop.signal;

  constructor() {
    for (const name of ["SIGHUP", "SIGINT", "SIGTERM"] as const) {
      process.once(name, async () => {
        const cleaning = Promise.allSettled([...this.#cleanUps].map(async (cleanUp) => cleanUp()));
        this.#stop.abort();
        await within(systemClock, CLEAN_UP_MS, cleaning);
        process.exit(128 + constants.signals[name]);
      });
    }
  }

  /** Runs `cleanUp` if the command is interrupted during `work`. */
  async during<T>(work: () => Promise<T>, cleanUp: () => unknown): Promise<T> {
    this.#cleanUps.add(cleanUp);
    return work().finally(() => this.#cleanUps.delete(cleanUp));
  }
}
