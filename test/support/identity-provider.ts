import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { CookieJar } from "tough-cookie";
import { expect, onTestFinished } from "vitest";
import { callFromCli } from "./cli.ts";
import { Scratch } from "./scratch.ts";
import { serve } from "./serve.ts";

export const CLIENT_SECRET = "9f3b-c1_d7.e2a8-Kq41";
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

// The provider's own development pages load a font from the Internet.
const LOGIN_PAGE = '<!doctype html><form method="post"><label>Account <input name="account"></label></form>';

/**
 * The real oidc-provider on loopback, with one application for the hub at `hubUrl`. `accounts` gives each subject's
 * claims, and may be changed. By default only the userinfo endpoint has them, as the standard says.
 */
export async function identityProvider(hubUrl: string, accounts: Record<string, object>, more: object = {}) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "spine", client_secret: CLIENT_SECRET, redirect_uris: [`${hubUrl}/oauth/sso/callback`] }],
    jwks: { keys: [{ ...key, kid: "only" }] },
    cookies: { keys: ["test"] },
    claims: {
      email: ["email", "email_verified"],
      profile: ["preferred_username", "realm_access"],
      groups: ["groups"],
    },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    features: { devInteractions: { enabled: false } },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    ...more,
  });
  server.on("request", async (request, response) => {
    if (!request.url?.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(LOGIN_PAGE);
    const accountId = new URLSearchParams(await text(request)).get("account") as string;
    if (!accounts[accountId]) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "spine" });
    grant.addOIDCScope(String((await provider.interactionDetails(request, response)).params.scope));
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
  return { issuer, provider, stop, settings: { issuer, clientId: "spine", clientSecret: CLIENT_SECRET } };
}

/** Does a browser's part of single sign-on, with cookies of its own. `send` reaches the hub and the provider. */
export class SsoBrowser {
  readonly #jar = new CookieJar();

  constructor(
    private readonly hubUrl: string,
    private readonly send: (url: string, init: RequestInit) => Promise<Response> = fetch,
  ) {}

  async request(url: string, init: RequestInit = {}) {
    const headers = { cookie: this.#jar.getCookieStringSync(url), ...init.headers };
    const response = await this.send(url, { ...init, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) this.#jar.setCookieSync(cookie, url);
    return response;
  }

  /** Presses the dashboard's button. With a member's sign-in, that links their account. */
  begin(token?: string) {
    const headers = { origin: this.hubUrl, ...(token && { authorization: `Bearer ${token}` }) };
    return this.request(`${this.hubUrl}/oauth/sso`, { method: "POST", headers });
  }

  /** Signs in at the provider, and gives the hub's address to which that sends the browser. */
  async atProvider(page: string, account: string) {
    let url = page;
    while (!url.startsWith(`${this.hubUrl}/`)) {
      const login = url.includes("/interaction/") ? { method: "POST", body: new URLSearchParams({ account }) } : {};
      const response = await this.request(url, login);
      if (!response.headers.has("location")) throw new Error(await response.text());
      url = new URL(response.headers.get("location") as string, url).href;
    }
    return url;
  }

  /** Gives the member's sign-in to the dashboard, or throws with the page that refuses it. */
  async signIn(account: string, linking?: string): Promise<string> {
    const { url, error } = await (await this.begin(linking)).json();
    if (!url) throw new Error(error.message);
    const back = await this.request(await this.atProvider(url, account));
    const code = back.headers.get("location")?.split("code=")[1];
    if (!code) throw new Error((await back.text()).replaceAll("&quot;", '"').replace(/.*<main>/s, ""));
    const body = JSON.stringify({ code });
    return (await (await this.request(`${this.hubUrl}/api/sign-in`, { method: "POST", body })).json()).token;
  }

  /** Allows a client on its consent page, and gives the response that sends the browser back to it. */
  async consent(page: string, account: string, scope = "call") {
    const body = new URLSearchParams({ decision: "sso", scope });
    const onward = await this.request(page, { method: "POST", body, headers: { origin: this.hubUrl } });
    return this.request(await this.atProvider(onward.headers.get("location") as string, account));
  }
}

/** A real `spine serve` whose config has single sign-on through a provider with these accounts. */
export async function serveWithSso(accounts: Record<string, object>, sso: object, provider: object = {}) {
  const scratch = new Scratch();
  await callFromCli(scratch, "secret_set", { name: "sso", value: CLIENT_SECRET });
  const hub = await serve(scratch);
  const idp = await identityProvider(hub.url, accounts, provider);
  let edits = 0;
  const configure = async (more: object) => {
    const name = `Acme ID ${++edits}`;
    scratch.configure({ sso: { ...idp.settings, clientSecret: "${secret:sso}", name, ...more } });
    await expect.poll(async () => (await (await hub.request("/api/sign-in")).json()).sso).toBe(name);
  };
  await configure(sso);
  const signIn = (account: string, linking?: string) => new SsoBrowser(hub.url).signIn(account, linking);
  const whoIs = async (token: string) => (await hub.request("/api/me", token)).json();
  return { scratch, hub, idp, configure, signIn, whoIs };
}
