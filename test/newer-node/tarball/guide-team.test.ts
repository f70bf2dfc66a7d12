import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Agent } from "undici";
import { expect, onTestFinished } from "vitest";
import { certificate } from "../../support/https.ts";
import { freePort, startNginx } from "../../support/nginx.ts";
import { ROOT, type Scratch } from "../../support/scratch.ts";
import { requestsTo } from "../../support/serve.ts";
import { standIn } from "../../support/stand-in.ts";
import { followGuide } from "../support/guide.ts";

const [OWNERS_KEY, ANAS_KEY] = ["owner-key-7Qx9fT2kZr41", "ana-key-3Lm8pW5vBn62"];

/** A remote server with one tool that reads and one that writes. It notes the key that came with each call. */
async function tracker() {
  const keys: string[] = [];
  const inputSchema = { type: "object" };
  const results = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "t", version: "1" } },
    "tools/list": {
      tools: [
        { name: "list", inputSchema, annotations: { readOnlyHint: true } },
        { name: "close", inputSchema },
      ],
    },
    "tools/call": { content: [{ type: "text", text: "No issues." }] },
  };
  const { origin } = await standIn(async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const { id, method } = await request.json();
    if (id === undefined) return new Response(null, { status: 202 });
    if (method === "tools/call") keys.push(request.headers.get("authorization"));
    const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "Not found" } };
    return Response.json({ jsonrpc: "2.0", id, ...answer });
  });
  return { origin, keys };
}

/** Puts stand-ins for systemd's commands first on the PATH, and stops the service when the test ends. */
function standInForSystemd(scratch: Scratch) {
  const tools = scratch.mkdir("tools");
  const scripts = { systemctl: `exec node '${join(ROOT, "test/fixtures/systemctl.mjs")}' "$@"`, loginctl: "" };
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(tools, name), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
  scratch.env.PATH = tools + delimiter + scratch.env.PATH;
  onTestFinished(() => void execFileSync(join(tools, "systemctl"), ["--user", "stop", "spine"], { env: scratch.env }));
}

followGuide("team", async (reader) => {
  const { scratch } = reader;
  const [port, hubPort, { origin, keys }] = [await freePort(), await freePort(), await tracker()];
  const { keyFile, certFile, tls, env } = certificate(scratch);
  const url = `https://127.0.0.1:${port}`;
  Object.assign(scratch.env, env);
  standInForSystemd(scratch);
  for (const [written, value] of Object.entries({
    "https://spine.example.com": url,
    "https://tracker.example.com": origin,
    "/etc/letsencrypt/live/spine.example.com/fullchain.pem": certFile,
    "/etc/letsencrypt/live/spine.example.com/privkey.pem": keyFile,
    "listen 443": `listen 127.0.0.1:${port}`,
    "127.0.0.1:7464": `127.0.0.1:${hubPort}`,
    "--serve\n": `--serve --port ${hubPort}\n`,
    "spine backup": "SPINE_PASSPHRASE='a long sample phrase' spine backup",
    "spine restore": "SPINE_PASSPHRASE='a long sample phrase' spine restore",
    "user erase": "user erase --yes",
  }))
    reader.standIn(written, value);
  const dispatcher = new Agent({ connect: { ca: tls.cert } });
  onTestFinished(() => dispatcher.destroy());
  const hub = requestsTo(url, (request) => fetch(request, { dispatcher } as RequestInit));
  const isUp = () => expect.poll(async () => (await hub.request("/health")).status, { timeout: 60_000 }).toBe(200);

  reader.save("publicUrl", join(scratch.home, "config.json"));
  await reader.run("service install");
  await startNginx(scratch, port, reader.take("proxy_pass"));
  await isUp();
  expect(await reader.run("spine doctor")).not.toMatch(/^warn/m);
  const discovery = await hub.request("/.well-known/oauth-authorization-server");
  expect(await discovery.json()).toMatchObject({ issuer: url });

  expect(await reader.run("spine add tracker", { input: OWNERS_KEY })).toContain("works, with 2 tools");
  const [, code] = /invite#(\S+)/.exec(await reader.run("spine user add ana"));
  // These are the requests that Ana's browser makes.
  const { token: browser } = await (await hub.request("/api/sign-in", undefined, { body: { code } })).json();
  const { token } = await hub.data(browser, "token_create", { name: "Claude Code" });
  await hub.data(browser, "secret_set", { name: "tracker", value: ANAS_KEY });

  const { call, data } = await reader.assistant({ env: { SPINE_URL: url, SPINE_TOKEN: token } });
  await call("tool_call", { name: "tracker__list" });
  expect(await data("tool_call", { name: "tracker__close" })).toMatchObject({ error: { type: "approval_required" } });
  expect(keys).toEqual([`Bearer ${ANAS_KEY}`]);
  await data("memory_persist", { content: "Deploys go out on Tuesdays.", scope: "team" });
  await reader.run("user usage");

  const recalled = async () => {
    const params = { name: "memory_recall", arguments: { query: "deploys" } };
    return (await hub.rpc(token, { id: 1, method: "tools/call", params }, await hub.initialize(token))).text();
  };
  await reader.run("spine backup");
  await data("memory_persist", { content: "Deploys stop in August.", scope: "team" });
  expect(await recalled()).toContain("August");
  await reader.run("spine restore");
  await isUp();
  expect(await recalled()).toContain("Tuesdays");
  expect(await recalled()).not.toContain("August");

  await reader.run("restart");
  await isUp();
  await call("tool_call", { name: "tracker__list" });
  expect(keys).toEqual([`Bearer ${ANAS_KEY}`, `Bearer ${ANAS_KEY}`]);

  await reader.run("user disable");
  for (const ended of [token, browser]) expect((await hub.request("/api/me", ended)).status).toBe(401);
  const owner = await reader.assistant();
  const shared = async () => JSON.stringify(await owner.data("memory_recall", { query: "deploys" }));
  expect(await shared()).toContain("Tuesdays");
  await reader.run("user erase");
  expect(await shared()).not.toContain("Tuesdays");
});
