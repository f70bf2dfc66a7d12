import { ApiError, callAndWait, type Failure, failureOf } from "../../api/request.ts";

/** The hub names what it did not find by an id, and points to commands. Neither means anything on this page. */
export function plainly(failure: Failure): Failure {
  const { type, message, hint, field } = failure;
  if (type === "not_found") return { type, message: "It is not there. It may have been erased, or changed elsewhere." };
  return { type, message, field, hint: hint?.includes("`") ? undefined : hint };
}

/** Calls a tool and waits for its result. `messages` gives the page's own words for some types of error. */
export function call<Result>(tool: string, args: object, messages: Record<string, string> = {}): Promise<Result> {
  return callAndWait<Result>(tool, args).catch((error) => {
    const failure = failureOf(error);
    const message = messages[failure.type];
    throw new ApiError(message ? { type: failure.type, message } : plainly(failure));
  });
}
