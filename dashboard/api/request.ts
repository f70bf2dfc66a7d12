import { SpineError } from "../../src/core/errors.ts";
import { awaitReply, KEEP_ALIVE, uploadFile } from "../../src/core/network/through-proxies.ts";
import { timeZoneHeader } from "../../src/core/time-zone.ts";
import { parseExact, stringifyExact } from "../../src/lib/json/exact-json.ts";
import { refusal, token } from "./token.ts";

export interface Failure {
  type: string;
  message: string;
  hint?: string;
  /** The line of the config file that the error is about. */
  line?: number;
  /** The argument that the error is about. */
  field?: string;
  /** The values that a pasted entry still needs. */
  inputs?: { id: string; description?: string; secret: boolean }[];
  /** The secrets that an edit would replace, which the user must first agree to. */
  secrets?: string[];
}

export class ApiError extends Error implements Failure {
  readonly type: string;
  readonly hint: string | undefined;
  readonly line: number | undefined;
  readonly field: string | undefined;
  readonly inputs: Failure["inputs"];
  readonly secrets: string[] | undefined;

  constructor({ type, message, hint, line, field, inputs, secrets }: Failure) {
    super(message);
    this.inputs = inputs;
    this.secrets = secrets;
    this.field = field;
    this.type = type;
    this.hint = hint;
    this.line = line;
  }
}

/** An error that a form shows by its field of this name. */
export const fieldError = (field: string, message: string): ApiError =>
  new ApiError({ type: "validation", message, field });

export function failureOf(error: unknown): Failure {
  return error instanceof ApiError || error instanceof SpineError ? error : { type: "unknown", message: String(error) };
}

interface Sending extends Omit<RequestInit, "headers"> {
  headers?: Record<string, string>;
}

/** Sends a request to the hub. `path` is relative to the page. */
export async function send(path: string, { headers, ...init }: Sending = {}): Promise<Response> {
  const sent = headers && "Authorization" in headers ? null : token.value;
  const response = await fetch(path, {
    ...init,
    headers: { ...(sent && { Authorization: `Bearer ${sent}` }), ...timeZoneHeader(), ...headers },
    redirect: "error",
  })
    .catch(() => {
      throw new ApiError({ type: "offline", message: "Spine cannot be reached." });
    })
    .then((begun) =>
      awaitReply(begun).catch(() => {
        throw new ApiError({
          type: "outcome_unknown",
          message: "Spine got the request, but the connection broke before it answered.",
        });
      }),
    );
  if (response.status === 401 && sent !== null && sent === token.value) {
    refusal.set((await errorIn(response.clone())).message);
    token.set(null);
  }
  return response;
}

async function errorIn(response: Response): Promise<ApiError> {
  const body = await response.json().catch(() => undefined);
  return new ApiError(body?.error ?? { type: "unknown", message: `The hub answered ${response.status}.` });
}

export async function request(path: string, init?: Sending): Promise<Response> {
  const response = await send(path, init);
  if (!response.ok) throw await errorIn(response);
  return response;
}

export async function requestJson<Result>(path: string, init?: Sending): Promise<Result> {
  return parseExact(await (await request(path, { ...init, headers: { ...KEEP_ALIVE, ...init?.headers } })).text());
}

export const removeUpload = (id: string): Promise<unknown> => request(`api/uploads/${id}`, { method: "DELETE" });

/** Gives the id of the upload. */
export function upload(file: File): Promise<string> {
  return uploadFile(file.name, file.size, {
    read: (start, end) => file.slice(start, end),
    store: (query, body) => requestJson(`api/uploads${query}`, { method: "PUT", body }),
    join: (query, list) => requestJson(`api/uploads/join${query}`, { method: "POST", body: JSON.stringify(list) }),
    remove: removeUpload,
  });
}

/** Calls a built-in tool without recording the call in the history. */
export function call<Result>(tool: string, args: object = {}, signal?: AbortSignal): Promise<Result> {
  const headers = { "Spine-History": "off" };
  return requestJson(`api/tools/${tool}`, { method: "POST", body: stringifyExact(args), headers, signal });
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

interface Run<Result> {
  run?: string;
  status?: string;
  result?: Result;
  error?: Failure;
}

/** Calls a tool that may answer with a run, and waits for the run's result. */
export async function callAndWait<Result>(tool: string, args: object, signal?: AbortSignal): Promise<Result> {
  let reply = await call<Result & Run<Result>>(tool, args, signal);
  if (!reply.run) return reply;
  while (reply.status === "running" || reply.status === "waiting") {
    await pause(1000);
    reply = await call("workflow_status", { run: reply.run }, signal);
  }
  if (reply.result) return reply.result;
  throw new ApiError(reply.error ?? { type: "unknown", message: `Its run has ended as ${reply.status}.` });
}
