import { expect, test } from "vitest";
import { spine } from "../support/cli.ts";
import { answerOf, beginSdkFlow, form, register } from "../support/oauth-client.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";

test.each(["legacy", "auto"] as const)("the SDK's own flow signs in and refreshes (%s)", async (mode) => {
  const scratch = new Scratch();
  const token = await createToken(scratch, "ana's", "--user", "ana");
  const { url, data, stop, port } = await serve(scratch);
  const { kept, finish } = await beginSdkFlow(url, { mode });
  expect(await (await fetch(kept.page)).text()).toContain("SDK");
  const allowed = await fetch(kept.page, { method: "POST", redirect: "manual", ...form({ token, decision: "allow" }) });
  const client = await finish(answerOf(allowed));
  await client.callTool({ name: "memory_persist", arguments: { content: "Saved through OAuth" } });
  expect((await data(token, "memory_recall", { query: "OAuth" })).memories).toHaveLength(1);

  const first = kept.tokens;
  for (const secret of [first.access_token, first.refresh_token])
    expect(scratch.filesHolding(secret.split(":")[2])).toEqual([]);
  await stop();
  await serve(scratch, { port });
  kept.tokens = { ...first, access_token: "out:of:date" };
  expect((await client.callTool({ name: "session_list" })).isError).toBeFalsy();
  expect(kept.tokens.refresh_token).not.toBe(first.refresh_token);
});

test("behind a proxy, the challenge and the metadata name the public address", async () => {
  const { rpc, request } = await serve(new Scratch({ serve: { publicUrl: "https://hub.example.com/" } }));
  const path = "/.well-known/oauth-protected-resource/mcp";
  expect((await rpc(undefined, {})).headers.get("www-authenticate")).toBe(
    `Bearer resource_metadata="https://hub.example.com${path}"`,
  );
  expect(await (await request(path)).json()).toMatchObject({
    resource: "https://hub.example.com/mcp",
    authorization_servers: ["https://hub.example.com"],
  });
  expect(await (await request("/.well-known/oauth-authorization-server")).json()).toMatchObject({
    issuer: "https://hub.example.com",
    registration_endpoint: "https://hub.example.com/oauth/register",
    code_challenge_methods_supported: ["S256"],
  });
});

test("the consent page shows a client's name as text, and gives nothing without a sign-in, PKCE and its own address", async () => {
  const scratch = new Scratch();
  const token = await createToken(scratch);
  const hub = await serve(scratch);
  const { page, consent, redeem } = await register(hub, '<b>"Bold" & co</b>');
  const shown = await hub.request(page({ redirect_uri: "http://127.0.0.1:2/callback" }));
  expect(shown.headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
  const html = await shown.text();
  expect(html).toContain("&lt;b&gt;&quot;Bold&quot; &amp; co");
  expect(html).toContain("a program on your computer");

  for (const response of [
    await consent(""),
    await consent("spine_wrong"),
    await hub.request(page({ redirect_uri: "https://example.com/" })),
  ])
    expect([response.status >= 400, response.headers.get("location")]).toEqual([true, null]);
  expect(Object.fromEntries(answerOf(await consent(token, { decision: "deny" })))).toMatchObject({
    error: "access_denied",
    state: "s",
  });
  for (const weaker of [
    { code_challenge: "" },
    { code_challenge_method: "plain" },
    { resource: "https://example.com/mcp" },
  ])
    expect(answerOf(await hub.request(page(weaker))).get("error")).toMatch(/^invalid_/);
  expect(await redeem(await consent(token), "x".repeat(43))).toMatchObject({ error: "invalid_grant" });
});

test("a grant is no wider than the token that gave it, and never an admin's", async () => {
  const scratch = new Scratch();
  const hub = await serve(scratch);
  const { consent, redeem } = await register(hub);
  const granted = async (flags: string[], answer: object = {}) => {
    const { access_token } = await redeem(await consent(await createToken(scratch, "t", ...flags), answer));
    expect((await consent(access_token)).status).toBe(403);
    return (await hub.request("/api/me", access_token)).json();
  };
  expect(await granted(["--scope", "admin"])).toMatchObject({ user: "owner", scope: "call" });
  expect(await granted([], { scope: "read" })).toMatchObject({ scope: "read" });
  const limited = await granted(["--scope", "read", "--user", "ben", "--tools", "memory_*", "--expires", "2h"]);
  expect(limited).toMatchObject({ user: "ben", scope: "read", tools: ["memory_*"] });
  expect(Date.parse(limited.expires_at) - Date.now()).toBeLessThan(2 * 3_600_000);
});

test("refresh tokens rotate, and a grant ends by its own name, its giver's, or its client's wish", async () => {
  const scratch = new Scratch();
  const token = await createToken(scratch, "giver");
  const hub = await serve(scratch);
  const { consent, redeem, refresh, post } = await register(hub);
  const first = await redeem(await consent(token));
  const third = await refresh((await refresh(first.refresh_token)).refresh_token);
  expect((await hub.request("/api/me", third.access_token)).status).toBe(200);
  expect(await refresh(first.refresh_token)).toMatchObject({ error: "invalid_grant" });
  await post({ token: third.refresh_token });

  for (const name of ["Test app", "giver"]) {
    const grant = await redeem(await consent(token));
    expect((await spine(scratch, ["token", "revoke", name])).code).toBe(0);
    expect((await hub.request("/api/me", grant.access_token)).status).toBe(401);
    expect(await refresh(grant.refresh_token)).toMatchObject({ error: "invalid_grant" });
  }
  const { tokens } = JSON.parse((await spine(scratch, ["token", "list", "--json"])).stdout);
  expect(tokens.map(({ kind, status }) => `${kind} ${status}`)).toEqual([
    "token revoked",
    ...Array(3).fill("oauth revoked"),
  ]);
});
