import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { remoteHub } from "../../src/cli/bridge/remote-hub.ts";
import { laptopFor, writePapers } from "../support/remote.ts";
import { Scratch } from "../support/scratch.ts";
import { serveInProcess } from "../support/serve.ts";
import { cutShort, standIn } from "../support/stand-in.ts";

const SLOW = 120_000;

/** A real hub under the path /acme, behind a proxy that may answer in its place. */
async function behindProxy(instead: (line: string) => Response | Promise<Response> | undefined = () => undefined) {
  const hub = serveInProcess(new Scratch());
  const seen: string[] = [];
  const { origin } = await standIn(async (request) => {
    const { method, headers, url } = request;
    const path = url.replace(/^.*?\/acme/, "");
    seen.push(`${method} ${path}`);
    const body = method === "POST" ? Buffer.from(await request.arrayBuffer()) : undefined;
    return (
      instead(`${method} ${path}`) ??
      hub.request(path, undefined, { method, body, headers: Object.fromEntries(headers) })
    );
  });
  return { hub, seen, ...laptopFor({ url: `${origin}/acme/mcp`, token: hub.mint({ access: "admin" }).token }) };
}

test("a token goes over plain HTTP only to this machine, unless that is allowed", () => {
  const at = (SPINE_URL: string, more = {}) => remoteHub({ SPINE_URL, SPINE_TOKEN: "t", ...more }).base;
  for (const url of ["http://hub.invalid", "ws://hub.invalid/ws"]) expect(() => at(url)).toThrow("unencrypted");
  expect(at("http://hub.invalid/", { SPINE_ALLOW_HTTP: "1" })).toBe("http://hub.invalid");
  expect(at(" http://localhost:7464/#/tools ")).toBe("http://localhost:7464");
  expect(at("WSS://Hub.invalid/acme/ws")).toBe("https://hub.invalid/acme");
});

test(
  "a wrong address is named as such, and gets no secret",
  async () => {
    const seen: string[] = [];
    const other = await standIn(({ method, url }) => {
      seen.push(`${method} ${new URL(url).pathname}`);
      return url.includes("/moved") ? Response.redirect(`${other.origin}/elsewhere`, 307) : new Response("<p>Hello");
    });
    const { run } = laptopFor({ url: other.origin, token: "t" });
    const set = async (SPINE_URL: string) =>
      (await run(["secret", "set", "key"], { input: "value", env: { SPINE_URL } })).stderr;
    expect(await set(other.origin)).toContain("does not answer as a Spine hub");
    expect(await set(`${other.origin}/moved`)).toContain("redirects elsewhere");
    expect(seen).toEqual(["GET /api/me", "GET /moved/api/me"]);
    other.stop();
    expect(await set(other.origin)).toContain("cannot be reached");
  },
  SLOW,
);

test(
  "a hub is reached through the proxy that the environment names",
  async () => {
    const hub = serveInProcess(new Scratch());
    const { origin } = await standIn(({ url, headers }) =>
      hub.request(new URL(url).pathname, undefined, { headers: Object.fromEntries(headers) }),
    );
    const asked = new Set<string | undefined>();
    const proxy = createServer().on("connect", ({ url }, client) => {
      asked.add(url);
      const far = connect(Number(new URL(origin).port), "127.0.0.1");
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      for (const end of [client, far]) end.on("error", () => undefined);
      client.pipe(far).pipe(client);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const { ok } = laptopFor({ url: "http://hub.invalid", token: hub.mint().token });
    const env = { HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}`, SPINE_ALLOW_HTTP: "1" };
    expect(await ok(["tools"], { env })).toContain("memory_recall");
    expect([...asked]).toEqual(["hub.invalid:80"]);
  },
  SLOW,
);

test(
  "a cut write may have run, a cut read has not, and an expired token is named",
  async () => {
    const { hub, call, run } = await behindProxy((line) => (line.startsWith("POST") ? cutShort("{") : undefined));
    expect((await call("case_create", { title: "A" })).error.type).toBe("outcome_unknown");
    expect((await call("case_list")).error.type).toBe("network");
    expect((await run(["secret", "list"])).stderr).toContain("Call again in a moment");
    expect((await run(["secret", "rm", "key"])).stderr).toContain("gave no answer");
    const { code, stdout } = await run(["doctor"], { env: { SPINE_TOKEN: hub.mint({ expiresAt: 1 }).token } });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/fail +token .*expired/)]);
  },
  SLOW,
);

test(
  "a long call is followed to its end, and Ctrl-C ends it and removes its upload",
  async () => {
    const states = [{ status: "running" }, { status: "completed", result: { counts: { added: 1 } } }];
    const { scratch, seen, call, start } = await behindProxy((line) => {
      if (!/^POST .*(evidence_ingest|workflow_status)/.test(line)) return undefined;
      return Response.json({
        run: "run_1",
        status: "running",
        steps: [],
        ...(line.includes("status") && states.shift()),
      });
    });
    writePapers(scratch);
    expect(await call("evidence_ingest", { case_id: "c1", path: "bank.csv" })).toEqual({ counts: { added: 1 } });
    expect(seen.splice(0).at(-1)).toMatch(/^DELETE \/api\/uploads/);

    const { child, ended } = start(["call", "evidence_ingest", "--case-id", "c1", "--path", "bank.csv"]);
    await expect.poll(() => seen, { timeout: 60_000 }).toContain("POST /api/tools/workflow_status");
    child.kill("SIGINT");
    expect(await ended).toEqual({ code: 130, stderr: "" });
    expect(seen).toEqual(
      expect.arrayContaining(["POST /api/tools/workflow_control", expect.stringMatching(/^DELETE/)]),
    );
  },
  SLOW,
);
