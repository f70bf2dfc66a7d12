import { ERROR_TYPES, type ErrorBody, type ErrorType, type RecoveryStep, SpineError } from "../../core/errors.ts";
import { networkFailure } from "../../core/network/network-failure.ts";
import { isObject } from "../../lib/json/json.ts";

const CHECK_ADDRESS = "Check SPINE_URL, or unset it to use this machine's own hub.";
const ADMIN_TOKEN = "Set SPINE_TOKEN to a token from `spine token create NAME --scope admin` on the hub.";

/** An error of the hub's own, with the steps that it took to recover. */
export class RemoteHubError extends SpineError {
  readonly recovery: RecoveryStep[];

  constructor({ type, message, hint, retryable: _retryable, recovery = [], ...details }: ErrorBody) {
    super(type, message, { hint, details });
    this.recovery = recovery;
  }
}

function unanswered(base: string, why: string, type: ErrorType): SpineError {
  return new SpineError(type, `The hub at ${base} may have got the request, but gave no answer. ${why}`);
}

/** For what `fetch`, or the reading of a reply, has thrown. `safe`: it is harmless to send the request again. */
export function brokenConnection(base: string, thrown: unknown, safe: boolean): SpineError {
  if (thrown instanceof SpineError) return thrown;
  const { message, fault, cause } = networkFailure(thrown);
  if (message.includes("unexpected redirect")) {
    return new SpineError("not_configured", `${base} redirects elsewhere, and the token is not sent on.`, {
      hint: "Set SPINE_URL to the address that it leads to.",
    });
  }
  if (fault?.ran === "maybe") return unanswered(base, message, safe ? "network" : "outcome_unknown");
  return new SpineError("network", `The hub at ${base} cannot be reached. ${message}`, { hint: CHECK_ADDRESS, cause });
}

export function notAHub(base: string, { status, headers }: Response): SpineError {
  const what = [`HTTP ${status}`, headers.get("content-type")?.split(";")[0]].filter(Boolean).join(", ");
  return new SpineError("not_configured", `${base} does not answer as a Spine hub does (${what}).`, {
    hint: CHECK_ADDRESS,
  });
}

/** For a reply that is no success. `body` is its JSON, if it has any. */
export function refusal(base: string, response: Response, body: unknown, safe: boolean): SpineError {
  const { status } = response;
  const error = (isObject(body) && isObject(body.error) ? body.error : {}) as ErrorBody;
  if (!ERROR_TYPES.includes(error.type) || typeof error.message !== "string") {
    const why = `What stands in front of it answered HTTP ${status}.`;
    if (status === 413) return new SpineError("too_large", `This is too large for the hub at ${base}. ${why}`);
    if (status < 500) return notAHub(base, response);
    // A proxy answers the same when the hub is down as when it breaks off in the middle of a call.
    return unanswered(base, why, safe ? "unavailable" : "outcome_unknown");
  }
  if (status === 401)
    return new SpineError("auth", `The hub at ${base} refused SPINE_TOKEN. ${error.message}`, { hint: ADMIN_TOKEN });
  if (error.message.startsWith("There is no HTTP endpoint")) {
    return new SpineError("not_configured", error.message, {
      hint: "Check the path in SPINE_URL. If it is right, `spine doctor` compares the hub's version with this one.",
    });
  }
  const tooWeak = error.type === "denied" && /(admin|this) token/i.test(error.message);
  return new RemoteHubError(tooWeak ? { ...error, hint: ADMIN_TOKEN } : error);
}
