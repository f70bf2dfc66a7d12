import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { spine } from "../support/cli.ts";
import { type ConnectOptions, connect } from "../support/clients.ts";
import { configOf, PROBE_SCRIPT, probe, put, site, told } from "../support/sandbox.ts";
import { Scratch } from "../support/scratch.ts";
import { standIn } from "../support/stand-in.ts";
import { connectTo, wrap } from "../support/wrapped.ts";

function answering(decisions: string[], asked: string[] = []): ConnectOptions {
  return {
    capabilities: { elicitation: { form: {} } },
    prepare: (client) =>
      client.setRequestHandler("elicitation/create", ({ params }) => {
        asked.push(params.message);
        return { action: "accept", content: { decision: decisions.shift() ?? "deny" } };
      }),
  };
}

test("each server reaches only its own hosts, by fetch and by plain TCP, and nothing gets round the proxy", async () => {
  const [ours, theirs] = [await site(), await site()];
  const database = createServer((socket) => socket.end("greeting")).listen(0, "127.0.0.1");
  await once(database, "listening");
  onTestFinished(() => void database.close());
  const { port } = database.address() as { port: number };
  const scratch = new Scratch({
    mcpServers: {
      a: { ...probe, sandbox: { network: [ours.host, `localhost:${port}`] } },
      b: { ...probe, shared: true, sandbox: { network: [theirs.host] } },
    },
  });
  const { call } = await connect(scratch);
  expect(told(await call("a__fetch", { url: ours.url }))).toBe("reached");
  expect(told(await call("b__fetch", { url: theirs.url }))).toBe("reached");
  expect(told(await call("a__socket", { host: "localhost", port }))).toBe("greeting");
  expect(told(await call("a__fetch", { url: theirs.url }))).toMatch(/^EACCES: Spine's sandbox does not allow/);
  expect(told(await call("b__fetch", { url: ours.url }))).toMatch(/^EACCES/);
  const direct = ["-e", `fetch("${ours.url}").catch((error) => console.log(error.cause.code))`];
  const env = { NODE_OPTIONS: "" };
  expect(told(await call("a__run", { command: process.execPath, args: direct, env }))).toContain("ECONNREFUSED");
  expect([ours.requests.length, theirs.requests.length]).toEqual([1, 1]);
});

test("a blocked host waits in the queue, and always writes it into the entry without a restart", async () => {
  const { url, host, requests } = await site();
  const scratch = new Scratch({ mcpServers: { probe: { ...probe, sandbox: true } } });
  const { call } = await connect(scratch);
  const started = told(await call("probe__about"));
  const refusal = told(await call("probe__fetch", { url }));
  expect(refusal).toContain(`The sandbox did not let server "probe" connect to ${host}.`);
  expect(requests).toEqual([]);
  expect((await spine(scratch, ["status"])).stdout).toContain(`network ${host}`);

  const [, id = ""] = /spine approve (apr_\w+)/.exec(refusal) ?? [];
  expect((await spine(scratch, ["approve", id, "--always"])).stdout).toContain("The host is in its server's entry.");
  expect(configOf(scratch).mcpServers.probe.sandbox).toEqual({ network: [host] });
  expect(told(await call("probe__fetch", { url }))).toBe("reached");
  expect(told(await call("probe__about"))).toBe(started);
  expect((await spine(scratch, ["status"])).stdout).not.toContain(host);

  // The entry is the only place that holds the answer.
  scratch.configure({ mcpServers: { probe: { ...probe, sandbox: true } } });
  expect(told(await call("probe__fetch", { url }))).toMatch(/^EACCES/);
  expect(requests).toHaveLength(1);
});

test.each(["legacy", "modern"] as const)("a %s client's form holds a wrapped server's connection", async (kind) => {
  const { url, host, requests } = await site();
  const scratch = new Scratch({ mcpServers: { probe: { sandbox: true } } });
  const asked: string[] = [];
  const options = { kind, ...answering(["once", "deny", "always"], asked) };
  const { call } = await connectTo(scratch, wrap("probe", probe), options);
  expect(told(await call("fetch", { url }))).toBe("reached");
  expect(told(await call("fetch", { url }))).toContain("The user did not allow this");
  expect(configOf(scratch).mcpServers.probe).toEqual({ sandbox: true });
  for (const _ of [1, 2]) expect(told(await call("fetch", { url }))).toBe("reached");
  expect(asked).toHaveLength(3);
  expect(asked[0]).toContain(`Let server "probe" connect to ${host} from its sandbox.`);
  expect(requests).toHaveLength(3);
  expect(configOf(scratch).mcpServers.probe).toEqual({ sandbox: { network: [host] } });
});

test("npx fetches a server into the sandbox's own cache, and the registry is closed once it runs", async () => {
  const scratch = new Scratch();
  const manifest = { name: "probing-server", version: "1.0.0", bin: { "probing-server": "server.mjs" } };
  put(scratch.path("package/package.json"), JSON.stringify(manifest));
  put(scratch.path("package/server.mjs"), readFileSync(PROBE_SCRIPT, "utf8"));
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: scratch.folder });
  const logins: unknown[] = [];
  const { origin } = await standIn(({ url, headers, method }) => {
    logins.push(headers.get("authorization"));
    if (method === "POST") return Response.json({});
    if (url.endsWith(".tgz")) return new Response(tarball);
    const dist = { tarball: `${origin}/server.tgz`, shasum: createHash("sha1").update(tarball).digest("hex") };
    const versions = { "1.0.0": { ...manifest, dist } };
    return Response.json({ name: manifest.name, "dist-tags": { latest: "1.0.0" }, versions });
  });
  put(join(scratch.userHome, ".npmrc"), `registry=${origin}/\n//${new URL(origin).host}/:_authToken=private\n`);
  const npx = { command: join(dirname(process.execPath), "npx"), args: ["-y", "probing-server"], sandbox: true };
  const added = await spine(scratch, ["add", "probe", JSON.stringify(npx)]);
  expect(added.stdout + added.stderr).toContain("works, with");
  scratch.configure({ mcpServers: { probe: npx } });

  const { call } = await connect(scratch);
  const { env } = JSON.parse(told(await call("probe__about")));
  expect(existsSync(join(env.npm_config_cache, "_npx"))).toBe(true);
  expect(existsSync(join(scratch.userHome, ".npm"))).toBe(false);
  expect(new Set(logins)).toEqual(new Set([null]));
  expect(told(await call("probe__fetch", { url: origin }))).toMatch(/^EACCES/);
});
