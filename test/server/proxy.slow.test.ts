import { createHash, randomBytes } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { hasNginx, PASS_SOCKETS, serveBehindNginx } from "../support/nginx.ts";
import { laptopFor } from "../support/remote.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken } from "../support/serve.ts";
import { textOf, workbench } from "../support/upstreams.ts";

async function team(scratch = new Scratch(), config = {}, directives = "") {
  const served = await serveBehindNginx(scratch, config, directives);
  const laptop = laptopFor({ url: served.url, token: await createToken(scratch, "admin", "--scope", "admin") });
  Object.assign(laptop.scratch.env, served.trust);
  return { ...served, scratch, laptop };
}

describe.runIf(hasNginx)("behind nginx", () => {
  test("a file and an archive of 3 MB get past the limit of 1 MB, and leave no part behind", async () => {
    const { laptop, scratch, hub, url } = await team();
    expect(hub.greeting).toContain(`${url}/mcp`);
    const bytes = randomBytes(3_000_000);
    writeFileSync(laptop.scratch.path("scan.bin"), bytes);
    await laptop.call("case_create", { title: "Deposit", case_type: "litigation", case_id: "c1" });
    const { items } = await laptop.call("evidence_ingest", { case_id: "c1", path: "scan.bin" });
    expect(items[0].sha256).toBe(createHash("sha256").update(bytes).digest("hex"));
    expect(readdirSync(join(scratch.home, "blobs/uploads"))).toEqual([]);
    await laptop.ok(["backup", "hub.spine"]);

    const other = await team();
    await other.laptop.ok(["restore", laptop.scratch.path("hub.spine"), "--replace"]);
    expect(await callFromCli(other.scratch, "evidence_verify", { case_id: "c1" })).toMatchObject({ ok: true });
    expect(JSON.stringify(await callFromCli(other.scratch, "evidence_list", { case_id: "c1" }))).toContain(
      items[0].sha256,
    );
  });

  test("a call outlives the proxy's time-out over REST, MCP and the bridge, and a late failure keeps its type", async () => {
    const scratch = new Scratch();
    const bench = await workbench(scratch);
    const config = { mcpServers: { w: bench.entry, late: { ...bench.entry, timeoutMs: 22_000 } } };
    const { laptop, url, trust } = await team(scratch, config, `${PASS_SOCKETS} proxy_read_timeout 35s;`);
    const token = await createToken(scratch, "laptop");
    const mounting = new Scratch({
      mcpServers: { hub: { url: `${url}/mcp`, headers: { Authorization: `Bearer ${token}` } } },
    });
    const bridged = await connect(new Scratch(), { env: { ...trust, SPINE_URL: url, SPINE_TOKEN: token } });
    const wait = (id: string) => ({ id, ms: 38_000 });
    const [rest, mcp, bridge, late] = await Promise.all([
      laptop.call("w__wait_write", wait("rest")),
      callFromCli(mounting, "hub__tool_call", { name: "w__wait_write", arguments: wait("mcp") }, { env: trust }),
      bridged.call("w__wait_write", wait("bridge")),
      laptop.call("late__wait_write", wait("late")),
    ]);
    expect([rest, mcp, bridge].map(textOf)).toEqual(["waited rest", "waited mcp", "waited bridge"]);
    expect(late.error).toMatchObject({ type: "outcome_unknown", message: expect.stringContaining("late") });
    expect(["rest", "mcp", "bridge"].map((id) => bench.count(`run ${id}`))).toEqual([1, 1, 1]);
  }, 120_000);

  test("a call that the proxy gives up on is not said to have missed the hub", async () => {
    const scratch = new Scratch();
    const bench = await workbench(scratch, "http-legacy");
    const { laptop } = await team(scratch, { mcpServers: { w: bench.entry } }, "proxy_read_timeout 5s;");
    const [read, write] = await Promise.all(
      ["read", "write"].map((id) => laptop.call(`w__wait_${id}`, { id, ms: 9000 })),
    );
    expect([read.error.type, write.error.type]).toEqual(["unavailable", "outcome_unknown"]);
    for (const { error } of [read, write]) expect(error.message).toMatch(/may have got the request.*HTTP 504/);
  });

  test("doctor finds a proxy that blocks the bridge", async () => {
    const blocked = await (await team()).laptop.run(["doctor"]);
    expect(blocked).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/fail +bridge .*proxy_set_header Upgrade/s),
    });
    expect(await (await team(new Scratch(), {}, PASS_SOCKETS)).laptop.ok(["doctor"])).toMatch(/ok +bridge/);
  });

  test("doctor, here or from afar, leaves a new hub free to take a restore", async () => {
    const [old, { laptop, scratch }] = [new Scratch(), await team(new Scratch(), {}, PASS_SOCKETS)];
    await spine(old, ["remember", "Deliveries come on Tuesdays."]);
    await spine(old, ["backup", "hub.spine"]);
    await spine(scratch, ["doctor"]);
    await laptop.ok(["doctor"]);
    await laptop.ok(["restore", old.path("hub.spine")]);
    expect(await laptop.ok(["recall", "deliveries"])).toContain("Tuesdays");
  });
});
