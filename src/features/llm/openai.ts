import OpenAI, { APIConnectionError, APIConnectionTimeoutError, APIError } from "openai";
import { type ErrorType, type Fault, messageOf, SpineError } from "../../core/errors.ts";
import { meaningOfStatus } from "../../core/http-status.ts";
import { oneLine } from "../../core/json.ts";

const PLAIN_HEADERS = ["accept", "content-type", "user-agent"];

export function openClient(url: string, key: string | undefined, fetch: typeof globalThis.fetch): OpenAI {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new SpineError("not_configured", '"llm.url" is not an http or https address.');
  }
  return new OpenAI({
    baseURL: url,
    // The library adds headers from OPENAI_* variables, which are meant for some other server and may hold its keys.
    fetch(input, init) {
      const headers = new Headers([...new Headers(init?.headers)].filter(([name]) => PLAIN_HEADERS.includes(name)));
      if (key) headers.set("authorization", `Bearer ${key}`);
      return fetch(input, { ...init, headers });
    },
    // It insists on one.
    apiKey: "none",
    maxRetries: 0,
    logLevel: "off",
  });
}

function innermost(error: unknown): unknown {
  return error instanceof Error && error.cause ? innermost(error.cause) : error;
}

/** The typed error for a failed request, decided by its status and code alone. */
export function explain(error: unknown, now: number): SpineError {
  if (error instanceof SpineError) return error;
  const said = oneLine(messageOf(innermost(error)), 500);
  const failure = (type: ErrorType, fault?: Fault, hint?: string): SpineError =>
    new SpineError(type, `The LLM server failed: ${said}`, { fault, hint, cause: error });
  if (error instanceof APIConnectionTimeoutError) return failure("timeout", { ran: "maybe" });
  if (!(error instanceof APIError) || error instanceof APIConnectionError) {
    return failure("network", { ran: "maybe" }, 'Check that the server at "llm.url" is running.');
  }

  const { status, code, headers } = error;
  if (code === "insufficient_quota")
    return failure("denied", undefined, "The account needs more credit; ask the user.");
  if (code === "context_length_exceeded") return failure("too_large");
  // An error inside a stream has no status.
  const { type, fault } = meaningOfStatus(status ?? 500, headers, now);
  if (type === "auth" || type === "denied") return failure("auth", undefined, 'Check "llm.key" in config.json.');
  return failure(type, fault, type === "not_found" ? 'Check "llm.url" and the name of the model.' : undefined);
}
