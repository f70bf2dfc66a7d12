import { expect, test } from "vitest";
import { CLIENT_SECRET, identityProvider, SsoBrowser } from "../support/identity-provider.ts";
import { answerOf, beginSdkFlow, clientWithId } from "../support/oauth-client.ts";
import { standIn } from "../support/stand-in.ts";
import { asAdmin } from "./support/admin.ts";
import { startWorkerd } from "./support/workerd.ts";

test("on workerd, single sign-on lets a person and their client in until the user is disabled", async () => {
  const hub = asAdmin(await (await startWorkerd()).create());
  const ana = { email: "ana@acme.example", email_verified: true, groups: ["Support"] };
  const { settings } = await identityProvider(hub.url, { ana, eve: { email: "eve@acme.example" } });
  await hub.ok("secret_set", { name: "sso", value: CLIENT_SECRET });
  const rules = { allow: { domains: ["acme.example"] }, groupsClaim: "groups" };
  await hub.configure({ sso: { ...settings, clientSecret: "${secret:sso}", ...rules } });
  expect(await (await hub.request("/api/sign-in")).json()).toEqual({ sso: "single sign-on" });

  await expect(new SsoBrowser(hub.url).signIn("eve")).rejects.toThrow("may not sign in");
  const browser = await new SsoBrowser(hub.url).signIn("ana");
  const { kept, finish } = await beginSdkFlow(hub.url);
  const client = await finish(answerOf(await new SsoBrowser(hub.url).consent(String(kept.page), "ana")));
  await client.callTool({ name: "memory_persist", arguments: { content: "Saved through single sign-on" } });
  expect((await hub.data(browser, "memory_list")).memories).toHaveLength(1);
  expect((await hub.ok("user_list")).users).toMatchObject([{ name: ana.email, claimed_groups: ["support"] }]);

  await hub.ok("user_disable", { name: ana.email });
  expect((await hub.request("/api/me", kept.tokens.access_token)).status).toBe(401);
  await expect(new SsoBrowser(hub.url).signIn("ana")).rejects.toThrow("is disabled");
});

test("on workerd, the pages that need no token open, and a client's document passes the address guard", async () => {
  const hub = asAdmin(await (await startWorkerd()).create());
  for (const path of ["/invite", "/callback"]) expect(await (await hub.request(path)).text()).toContain("main.js");
  const body = { code: (await hub.ok("user_add", { name: "ana" })).code };
  expect(await (await hub.request("/api/sign-in/preview", undefined, { body })).json()).toEqual({ user: "ana" });
  expect((await hub.request("/api/sign-in", undefined, { body })).status).toBe(200);

  const metadata = await (await hub.request("/.well-known/oauth-authorization-server")).json();
  expect(metadata.client_id_metadata_document_supported).toBe(true);
  const { host } = new URL((await standIn(() => new Response())).origin);
  const refused = await hub.request(clientWithId(hub, `https://${host}/client.json`).page());
  expect(await refused.text()).toContain("is not a public address");
});
