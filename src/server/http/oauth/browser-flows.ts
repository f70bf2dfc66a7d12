import {
  AuthorizationError,
  type AuthRequest,
  authorizationErrorRedirect,
  type OAuthHelpers,
} from "@cloudflare/workers-oauth-provider";
import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Hub } from "../../../hub.ts";
import { MINUTE } from "../../../lib/clock.ts";
import { redactError } from "../../../pipeline/redact.ts";
import { bearerOf } from "../callers.ts";
import { empty, json } from "../responses.ts";
import { type ClientDocuments, isDocumentId } from "./client-documents.ts";
import { grant } from "./grant.ts";
import { consentPage, errorPage } from "./pages.ts";
import type { SingleSignOn } from "./single-sign-on.ts";
import { ssoName } from "./sso-name.ts";

interface FlowParts {
  hub: Hub;
  oauth: OAuthHelpers;
  documents: ClientDocuments;
  sso: SingleSignOn;
}

const NOT_CONNECTED = "This app cannot be connected";

const redirect = (Location: string, more?: Record<string, string>): Response =>
  empty(302, { Location, "Cache-Control": "no-store", ...more });
const onlyReads = ({ scope }: AuthRequest): boolean => scope.includes("read") && !scope.includes("call");

/** The error as a page may show it. The log has it too, since the person who sees it is seldom the one who can mend it. */
function shown({ services }: Hub, thrown: unknown): SpineError {
  if (!(thrown instanceof SpineError)) throw thrown;
  const error = redactError(services.redactor, thrown);
  services.host.log("info", "Sign-in refused", { error: error.message });
  return error;
}

/**
 * The consent page and its answer. The person signs in with that answer, by a token or by single sign-on. Nothing that a
 * browser sends by itself counts as consent, so another site has none to forge.
 */
export async function authorize({ hub, oauth, documents, sso }: FlowParts, http: Request): Promise<Response> {
  let request: AuthRequest;
  try {
    const clientId = new URL(http.url).searchParams.get("client_id") ?? "";
    if (isDocumentId(clientId)) await documents.load(clientId);
    request = await oauth.parseAuthRequest(http);
  } catch (error) {
    if (!(error instanceof AuthorizationError)) return errorPage(NOT_CONNECTED, shown(hub, error));
    return error.redirectTo ? redirect(error.redirectTo) : errorPage(NOT_CONNECTED, { message: error.description });
  }
  const client = await oauth.describeConsent(request);
  if (isDocumentId(client.clientId)) client.clientDomain = new URL(client.clientId).host;
  const choices = { mayCall: !onlyReads(request), sso: ssoName(hub) };
  if (http.method === "GET") return consentPage(client, { ...choices, readOnly: onlyReads(request) });

  const form = new URLSearchParams(await http.text());
  const consent = { request, name: client.clientName, readOnly: onlyReads(request) || form.get("scope") === "read" };
  const secret = form.get("token")?.trim() || (bearerOf(http) ?? "");
  const decision = form.get("decision");
  if (decision !== "allow" && decision !== "sso") return redirect(authorizationErrorRedirect(request, "access_denied"));
  try {
    // Enter in the token's field presses the first button, which is that of single sign-on.
    if (decision === "sso" && !secret) {
      const { page, cookie } = await sso.begin(http, { consent });
      return redirect(page, { "Set-Cookie": cookie });
    }
    const signer = hub.tokens.verify(secret);
    // A browser's sign-in is short, and a grant should not end with it.
    const parent = signer.kind === "browser" ? signer.parent : signer.id;
    return redirect(await grant(hub, oauth, consent, { ...signer, parent }));
  } catch (error) {
    return consentPage(client, { ...choices, readOnly: consent.readOnly, problem: shown(hub, error).message });
  }
}

/** Only a sign-in that came straight from an invitation has all of a member's rights to pass on. */
function memberSignIn({ tokens }: Hub, secret: string): string {
  const { id, kind, user, parent, tools } = tokens.verify(secret);
  if (kind === "browser" && user !== OWNER && parent === undefined && !tools) return id;
  throw new SpineError("denied", "Only a member who has signed in by invitation can link an account.");
}

/** Begins the dashboard's single sign-on. With a member's sign-in as its bearer, it links their account. */
export async function beginSso({ hub, sso }: FlowParts, http: Request): Promise<Response> {
  const secret = bearerOf(http);
  const linkTo = secret && memberSignIn(hub, secret);
  const wanted = /^[\w/%.-]{0,200}/.exec(new URL(http.url).searchParams.get("page") ?? "")?.[0] ?? "";
  const { page, cookie } = await sso.begin(http, { page: wanted, linkTo }).catch((error: unknown) => {
    // A 401 would end the sign-in of a member who only wanted to link an account.
    const { type, message, hint } = shown(hub, error);
    throw new SpineError(type === "auth" ? "network" : type, message, { hint });
  });
  return json({ url: page }, 200, { "Set-Cookie": cookie });
}

/** Takes the identity provider's answer, and sends the browser on to the client or the dashboard. */
export async function finishSso({ hub, oauth, sso }: FlowParts, http: Request): Promise<Response> {
  try {
    const { purpose, user, parent } = await sso.finish(http);
    const giver = { user, access: "call", parent } as const;
    if ("consent" in purpose) return redirect(await grant(hub, oauth, purpose.consent, giver));
    const expiresAt = hub.services.host.clock.now() + MINUTE;
    const { token: code } = hub.tokens.mint({ ...giver, kind: "code", name: "browser", expiresAt });
    return redirect(`${new URL(http.url).origin}/#/${purpose.page}?code=${code}`);
  } catch (error) {
    return errorPage("You are not signed in", shown(hub, error));
  }
}
