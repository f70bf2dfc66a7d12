import { expect, test } from "vitest";
import { certificate, httpsStandIn } from "../support/https.ts";
import { answerOf, beginSdkFlow, CALLBACK, clientWithId, form } from "../support/oauth-client.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";

const documentAt = (client_id: string, more: object = {}) =>
  Response.json({
    client_id,
    client_name: "Notes <app>",
    redirect_uris: ["http://127.0.0.1/callback"],
    grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
    ...more,
  });

async function hubWithSite(
  answer: (url: string) => Response,
  settings = (host: string): object => ({ clientDocumentHosts: [host] }),
) {
  const scratch = new Scratch();
  const trusted = certificate(scratch, "localhost");
  const fetched: string[] = [];
  const site = await httpsStandIn(trusted, ({ url }) => {
    fetched.push(url);
    return answer(url);
  });
  scratch.configure({ serve: settings(site.host) });
  const hub = await serve(scratch, { env: trusted.env });
  const refusal = async (clientId: string, more?: object) => {
    const response = await hub.request(clientWithId(hub, clientId).page(more));
    expect([response.status, response.headers.get("location")]).toEqual([400, null]);
    return (await response.text()).replaceAll("&quot;", '"');
  };
  return { scratch, hub, site, fetched, refusal };
}

test("the SDK's client signs in by its document, fetched once, and refreshes while that is out of reach", async () => {
  const methods = { token_endpoint_auth_methods_supported: ["private_key_jwt", "none"] };
  const { scratch, hub, site, fetched } = await hubWithSite((url) => documentAt(url, methods));
  const clientMetadataUrl = `${site.origin}/client.json`;
  const { kept, finish } = await beginSdkFlow(hub.url, { clientMetadataUrl });
  expect(kept.client.client_id).toBe(clientMetadataUrl);
  const page = await (await fetch(kept.page)).text();
  for (const shown of ["Notes &lt;app&gt;", `${site.host}</strong> gives it that name`, "a program on your computer"])
    expect(page).toContain(shown);
  const answer = form({ token: await createToken(scratch), decision: "allow" });
  const client = await finish(answerOf(await fetch(kept.page, { method: "POST", redirect: "manual", ...answer })));
  expect(fetched).toEqual([clientMetadataUrl]);

  site.stop();
  const first = kept.tokens;
  kept.tokens = { ...first, access_token: "out:of:date" };
  expect((await client.callTool({ name: "session_list" })).isError).toBeFalsy();
  expect(kept.tokens.refresh_token).not.toBe(first.refresh_token);
});

test("a wrong document is refused with its fault, and is not kept", async () => {
  let answer = documentAt;
  const { hub, site, fetched, refusal } = await hubWithSite((url) => answer(url));
  const id = `${site.origin}/client.json`;
  const faults: [() => Response, string][] = [
    [() => documentAt(`${id}/`), '"client_id" other than its own address'],
    [() => documentAt(id, { client_name: " " }), 'wrong "client_name"'],
    [() => documentAt(id, { redirect_uris: [] }), 'wrong "redirect_uris"'],
    [() => documentAt(id, { client_secret: "s" }), 'wrong "client_secret"'],
    [() => documentAt(id, { token_endpoint_auth_method: "client_secret_post" }), "no shared secret"],
    [() => documentAt(id, { token_endpoint_auth_method: "private_key_jwt" }), 'must offer "none"'],
    [() => documentAt(id, { grant_types: ["client_credentials"] }), "authorization code flow"],
    [() => documentAt(id, { padding: "x".repeat(6000) }), "limit of 5 KB"],
    [() => documentAt(id, { redirect_uris: ["https://example.com/"] }), "Invalid redirect URI"],
  ];
  const unusable: typeof faults = [
    [() => new Response("<html>"), "is not JSON"],
    [() => new Response(null, { status: 302, headers: { location: `${site.origin}/other.json` } }), "status 302"],
  ];
  for (const [wrong, message] of [...unusable, ...faults]) {
    answer = wrong;
    expect(await refusal(id)).toContain(message);
  }
  expect(fetched).toEqual(Array(11).fill(id));

  answer = documentAt;
  for (const path of ["/", "/a/../b", "/a/%2e%2e/b", "/a#b"])
    expect(await refusal(site.origin + path)).toContain("plain https address");
  expect(await refusal(`https://me@${site.host}/a`)).toContain("plain https address");
  expect(fetched).toHaveLength(11);
  const { page } = clientWithId(hub, `${site.origin}/good.json`);
  expect((await hub.request(page({ redirect_uri: CALLBACK }))).status).toBe(200);
  expect(answerOf(await hub.request(page({ code_challenge: "" }))).get("error")).toBe("invalid_request");
});

test("by default no document is fetched from an address that is not public", async () => {
  const { site, fetched, refusal } = await hubWithSite(documentAt, () => ({}));
  for (const host of [site.host, `localhost:${site.port}`])
    expect(await refusal(`https://${host}/client.json`)).toMatch(/is not a public address.*clientDocumentHosts/s);
  expect(fetched).toEqual([]);
});

test("with documents turned off, a client that has one registers instead", async () => {
  const off = (host: string) => ({ clientDocuments: false, clientDocumentHosts: [host] });
  const { hub, site, fetched, refusal } = await hubWithSite(documentAt, off);
  const clientMetadataUrl = `${site.origin}/client.json`;
  const { kept } = await beginSdkFlow(hub.url, { clientMetadataUrl });
  expect(kept.client.client_id).not.toBe(clientMetadataUrl);
  expect(await refusal(clientMetadataUrl)).toContain("only clients that register");
  expect(fetched).toEqual([]);
});
