import { type Caller, lastingToken } from "../../../core/caller.ts";
import type { Events } from "../../../core/events.ts";
import type { Services } from "../../../core/feature.ts";
import type { CallContext, RequestContext } from "../../../core/tool/call.ts";
import { sha256 } from "../../../lib/ids.ts";
import { canonicalJson, type JsonObject } from "../../../lib/json/json.ts";
import type { Chronicle } from "../chronicle/index.ts";

/** Scopes are ordered from the narrowest to the widest. */
const SCOPES = ["once", "session", "always"] as const;
export type Scope = (typeof SCOPES)[number];

export const DECISIONS = [...SCOPES, "deny"] as const;
export type Decision = (typeof DECISIONS)[number];

/** Begins the subject of a change to a shared server's tool. Accepting one affects everyone, so it is the owner's to do. */
export const SHARED_PIN = "pin:shared:";

export interface ConsentRequest {
  /** What a session or lasting grant covers, such as `tool:files__write_file` or `credential:ID:api-call`. */
  subject: string;
  /** The subjects whose grants cover this one too, such as the folders above a path. */
  wider?: string[];
  /** One sentence for the person. It goes into the chronicle and to the model, so it holds no arguments. */
  summary: string;
  /** Exactly what is shown, and all that an approval for one time covers. It holds no secret. */
  detail: JsonObject;
  /** The widest grant on offer. */
  widest: Scope;
  /** This prefix is shared by the subjects that the same tool asks for with other arguments. */
  family?: string;
  /** The audit records these names if this call differs from one that was approved. */
  about?: JsonObject;
}

/** Says who asks for what, for grants and the audit. `project` and `session` are empty where there is none. */
export interface ConsentContext {
  user: string;
  /** The lasting token, "browser" for the owner's sign-ins that have none, or else the connection. */
  holder: string;
  connection: string;
  client: string;
  project: string;
  session: string;
  subject: string;
  summary: string;
  widest: Scope;
}

export function choicesUpTo(widest: Scope): Decision[] {
  return [...SCOPES.slice(0, SCOPES.indexOf(widest) + 1), "deny"];
}

export function consentContextOf(
  { redactor }: Services,
  request: ConsentRequest,
  { caller, report }: RequestContext & Partial<CallContext>,
): ConsentContext {
  const { user, connection, client, token, project } = caller;
  const lasting = lastingToken(caller);
  return {
    user,
    holder: token ? (lasting ? `token:${lasting}` : "browser") : connection,
    connection,
    client,
    project: project?.id ?? "",
    session: report?.session ?? "",
    subject: request.subject,
    summary: redactor.of(user).known(request.summary),
    widest: request.widest,
  };
}

/** Two fingerprints are equal only for the same request in the same project. */
export function fingerprintOf({ subject, detail }: ConsentRequest, { project }: Caller): string {
  return sha256(canonicalJson([subject, detail, project]));
}

/** Puts one step of consent into the chronicle and the event stream. A request's detail goes into neither. */
export type ApprovalAudit = (
  type: string,
  id: string,
  about: Pick<ConsentContext, "user" | "subject" | "summary">,
  more?: JsonObject,
) => void;

export function createAudit(chronicle: Chronicle, events: Events): ApprovalAudit {
  return (type, id, { user, subject, summary }, more) => {
    chronicle.append({ user, type, entity: id, data: { subject, summary, ...more } });
    events.publish(type, { id, subject, ...more }, user);
  };
}
