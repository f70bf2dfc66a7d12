import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { DAY } from "../../src/lib/clock.ts";
import { callFromCli } from "../support/cli.ts";
import { CLIENT_SECRET, identityProvider, SsoBrowser, serveWithSso } from "../support/identity-provider.ts";
import { answerOf, beginSdkFlow, form, register } from "../support/oauth-client.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";
import { standIn } from "../support/stand-in.ts";

const verified = (email: string, more: object = {}) => ({ email, email_verified: true, ...more });
const ANA = verified("Ana@acme.example");
const ACME = { allow: { domains: ["acme.example"] } };

test("a person signs in to the dashboard and connects a client, and both end with the sign-in", async () => {
  const { scratch, hub, signIn, whoIs } = await serveWithSso({ ana: ANA }, { ...ACME, days: 2 });
  const browser = await signIn("ana");
  expect(await whoIs(browser)).toMatchObject({ user: "ana@acme.example", scope: "call", token: { kind: "browser" } });
  expect((await hub.data(browser, "config_read")).error.type).toBe("denied");
  await hub.data(browser, "token_create", { name: "script" });

  const { kept, finish } = await beginSdkFlow(hub.url);
  const client = await finish(answerOf(await new SsoBrowser(hub.url).consent(String(kept.page), "ana")));
  await client.callTool({ name: "memory_persist", arguments: { content: "Saved through single sign-on" } });
  expect((await hub.data(browser, "memory_list")).memories).toHaveLength(1);
  expect((await callFromCli(scratch, "memory_list")).memories).toEqual([]);
  expect((await hub.data(kept.tokens.access_token, "secret_list")).error.type).toBe("denied");

  const { tokens } = await callFromCli(scratch, "token_list");
  expect(tokens.map(({ name }) => name)).toEqual(expect.arrayContaining(["script", "SDK"]));
  for (const { expires_at } of tokens) expect((Date.parse(expires_at) - Date.now()) / DAY).toBeCloseTo(2, 1);
  expect(scratch.filesHolding(CLIENT_SECRET)).toEqual([]);

  const app = await register(hub);
  const reading = await app.redeem(await new SsoBrowser(hub.url).consent(hub.url + app.page(), "ana", "read"));
  expect(await whoIs(reading.access_token)).toMatchObject({ user: "ana@acme.example", scope: "read" });
});

test("nobody joins unless sso.allow says so, and it is asked at every sign-in", async () => {
  const accounts = {
    ana: ANA,
    unverified: { email: "eve@acme.example", email_verified: false },
    lookalike: verified("eve@notacme.example"),
    suffix: verified("eve@acme.example.com"),
    guest: verified("gil@partner.example", { groups: ["Contractors"] }),
  };
  const { scratch, configure, signIn } = await serveWithSso(accounts, {});
  await expect(signIn("ana")).rejects.toThrow(/ana@acme.example may not sign in.*sso.allow/s);

  await configure({ allow: { domains: [" @Acme.example"], groups: ["contractors"] } });
  for (const account of ["unverified", "lookalike", "suffix"])
    await expect(signIn(account)).rejects.toThrow("may not sign in");
  await signIn("ana");
  await signIn("guest");
  accounts.guest.groups = ["Alumni"];
  await expect(signIn("guest")).rejects.toThrow("gil@partner.example, in the groups Alumni, may not sign in");

  const { users } = await callFromCli(scratch, "user_list");
  expect(users.map(({ name }) => name)).toEqual(["ana@acme.example", "gil@partner.example"]);
});

test("an outside account takes over nobody by a name or an unverified address, and a disabled user stays out", async () => {
  const accounts = {
    owner: { preferred_username: "owner", email: "owner", email_verified: true },
    namesake: { preferred_username: "ben", email: "ben", email_verified: true },
    unverified: { email: "kim@acme.example" },
    folded: verified("\u212aim@acme.example"),
    kim: verified("kim@acme.example"),
    successor: verified("kim@acme.example"),
  };
  const { scratch, hub, signIn, whoIs } = await serveWithSso(accounts, { allow: { everyone: true } });
  for (const name of ["ben", "kim@acme.example"]) await callFromCli(scratch, "user_add", { name });
  for (const account of ["owner", "namesake", "unverified", "folded"])
    expect((await whoIs(await signIn(account))).user).toMatch(/^\w+-[\da-f]{6}$/);

  const kim = await signIn("kim");
  expect((await whoIs(kim)).user).toBe("kim@acme.example");
  await expect(signIn("successor")).rejects.toThrow("belongs to someone else");
  accounts.kim.email = "kim.lee@acme.example";
  expect((await whoIs(await signIn("kim"))).user).toBe("kim@acme.example");

  await callFromCli(scratch, "user_disable", { name: "kim@acme.example" });
  expect((await hub.request("/api/me", kim)).status).toBe(401);
  await expect(signIn("kim")).rejects.toThrow("is disabled");
  const refused = await new SsoBrowser(hub.url).consent(hub.url + (await register(hub)).page(), "kim");
  expect([refused.status, refused.headers.get("location")]).toEqual([400, null]);
});

test.each([
  ["groups", (names: string[]) => ({ groups: names }), {}],
  ["realm_access.roles", (names: string[]) => ({ realm_access: { roles: names } }), { conformIdTokenClaims: false }],
])("groups follow the claim %s", async (groupsClaim, claim, provider) => {
  const accounts = { ana: { ...ANA, ...claim(["Platform", "Sales"]) } as object };
  const { scratch, signIn } = await serveWithSso(accounts, { ...ACME, groupsClaim }, provider);
  const ana = async () => (await callFromCli(scratch, "user_list")).users[0];
  await signIn("ana");
  expect(await ana()).toMatchObject({ groups: [], claimed_groups: ["platform", "sales"] });
  accounts.ana = ANA;
  await signIn("ana");
  expect(await ana()).toMatchObject({ groups: [], claimed_groups: [] });
});

test("an invited member links their account, which neither a client's token nor the owner can", async () => {
  const accounts = { ana: ANA, ben: verified("ben@acme.example") };
  const { scratch, hub, signIn, whoIs } = await serveWithSso(accounts, ACME);
  const redeem = async (tool: string, args: object) => {
    const { code } = await callFromCli(scratch, tool, args);
    return (await (await hub.request("/api/sign-in", undefined, { body: { code } })).json()).token;
  };
  const invited = await redeem("user_add", { name: "ana" });
  for (const other of [await createToken(scratch, "t", "--user", "ana"), await redeem("token_sign_in_code", {})])
    await expect(signIn("ana", other)).rejects.toThrow("Only a member");
  await signIn("ben");
  await expect(signIn("ben", invited)).rejects.toThrow('already signs in as "ben@acme.example"');
  await signIn("ana", invited);
  expect(await whoIs(await signIn("ana"))).toMatchObject({ user: "ana", linked: true });
});

test("a sign-in begins only on the hub's page, and ends once, in the browser that began it", async () => {
  const { hub } = await serveWithSso({ ana: ANA }, ACME);
  const app = await register(hub);
  for (const path of ["/oauth/sso", app.page()])
    expect((await hub.request(path, undefined, form({ decision: "sso" }))).status).toBe(403);

  const [began, other] = [new SsoBrowser(hub.url), new SsoBrowser(hub.url)];
  const callback = await other.atProvider((await (await began.begin()).json()).url, "ana");
  await other.begin();
  expect(await (await other.request(callback)).text()).toContain("begun in another browser");
  expect((await began.request(callback)).status).toBe(302);
  expect((await began.request(callback)).status).toBe(400);
});

test("a provider that refuses, is set up wrongly or is away gives a page that says so", async () => {
  const { hub, idp, configure, signIn } = await serveWithSso({ ana: ANA }, ACME);
  await expect(signIn("stranger")).rejects.toThrow("refused the sign-in (access_denied");
  await configure({ ...ACME, clientSecret: "mistyped" });
  await expect(signIn("ana")).rejects.toThrow("invalid_client");
  await configure({ ...ACME, clientSecret: "${secret:missing}" });
  await expect(signIn("ana")).rejects.toThrow("missing");
  await configure({ ...ACME, issuer: `${idp.issuer}/realms/none` });
  await expect(signIn("ana")).rejects.toThrow("cannot be used");
  await configure({ ...ACME, issuer: `${idp.issuer}/.well-known/openid-configuration` });
  await signIn("ana");

  await configure(ACME);
  idp.stop();
  await expect(signIn("ana")).rejects.toThrow("cannot be reached");
  expect(hub.stderr()).toContain("cannot be reached");
});

test("an ID token that the provider's published keys do not verify is refused", async () => {
  const other = generateKeyPairSync("rsa", { modulusLength: 2048 }).publicKey.export({ format: "jwk" });
  const keys = await standIn(() => Response.json({ keys: [{ ...other, kid: "only" }] }));
  const { idp, signIn } = await serveWithSso({ ana: ANA }, ACME);
  idp.provider.use(async (context, next) => {
    await next();
    if (context.oidc?.route === "discovery") context.body.jwks_uri = keys.origin;
  });
  await expect(signIn("ana")).rejects.toThrow("signature verification failed");
});

test("behind an https proxy, a sign-in has a cookie that only the hub can set, and outlasts a restart", async () => {
  const publicUrl = "https://hub.example.com";
  const { settings } = await identityProvider(publicUrl, { ana: ANA });
  const scratch = new Scratch({ serve: { publicUrl }, sso: { ...settings, ...ACME } });
  let hub = await serve(scratch);
  const browser = new SsoBrowser(publicUrl, (url, init) => fetch(url.replace(publicUrl, hub.url), init));
  const begun = await browser.begin();
  expect(begun.headers.get("set-cookie")).toMatch(/^__Host-.*HttpOnly; Secure; SameSite=Lax/);
  const callback = await browser.atProvider((await begun.json()).url, "ana");
  await hub.stop();
  hub = await serve(scratch);
  expect((await browser.request(callback)).headers.get("location")).toMatch(`${publicUrl}/#/?code=`);
});
