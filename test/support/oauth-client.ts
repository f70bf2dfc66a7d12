import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { expect, onTestFinished } from "vitest";
import type { requestsTo } from "./serve.ts";

type Hub = Pick<ReturnType<typeof requestsTo>, "request">;

// No test follows a redirect to this, so nothing needs to listen here.
export const CALLBACK = "http://127.0.0.1:1/callback";
const VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

export const form = (fields: Record<string, string>) => ({ body: new URLSearchParams(fields) });
export const answerOf = (response: Response) => new URL(response.headers.get("location") as string).searchParams;

/** A client that goes through the flow by hand. */
export function clientWithId({ request }: Hub, client_id: string) {
  const query = { client_id, response_type: "code", redirect_uri: CALLBACK, state: "s", scope: "read call" };
  const page = (more: object = {}) =>
    `/oauth/authorize?${new URLSearchParams({ ...query, code_challenge: CHALLENGE, code_challenge_method: "S256", ...more })}`;
  const post = (fields: object) => request("/oauth/token", undefined, form({ client_id, ...fields }));
  const consent = (token: string, more: object = {}) =>
    request(page(), undefined, form({ token, decision: "allow", ...more }));
  const redeem = async (response: Response, code_verifier = VERIFIER) => {
    const code = answerOf(response).get("code");
    return (await post({ grant_type: "authorization_code", code, redirect_uri: CALLBACK, code_verifier })).json();
  };
  const refresh = async (refresh_token: string) => (await post({ grant_type: "refresh_token", refresh_token })).json();
  return { page, post, consent, redeem, refresh };
}

export async function register(hub: Hub, client_name = "Test app") {
  const body = { client_name, redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" };
  return clientWithId(hub, (await (await hub.request("/oauth/register", undefined, { body })).json()).client_id);
}

/** The SDK's own client, up to the point where it would open `kept.page`. `finish` takes the redirect's query. */
export async function beginSdkFlow(
  url: string,
  { mode = "auto" as "auto" | "legacy", clientMetadataUrl = undefined as string | undefined, redirect = CALLBACK } = {},
) {
  const kept: Record<string, ReturnType<typeof JSON.parse>> = {};
  const keep = (name: string) => (value: unknown) => {
    kept[name] = value;
  };
  const authProvider = {
    redirectUrl: redirect,
    clientMetadataUrl,
    clientMetadata: {
      client_name: "SDK",
      redirect_uris: [redirect],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: keep("page"),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { authProvider });
  const newClient = () => new Client({ name: "sdk", version: "1" }, { versionNegotiation: { mode } });
  const refused = transport();
  await expect(newClient().connect(refused)).rejects.toThrow(UnauthorizedError);
  const finish = async (answer: URLSearchParams) => {
    await refused.finishAuth(answer);
    const client = newClient();
    onTestFinished(() => client.close());
    await client.connect(transport());
    return client;
  };
  return { kept, finish };
}
