import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { hasNginx, PASS_SOCKETS, serveBehindNginx } from "../support/nginx.ts";
import { Scratch } from "../support/scratch.ts";
import { textOf, workbench } from "../support/upstreams.ts";
import { press, sees, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { open } = useBrowser();

const KEYS = { owner: "own-Zq8vN3xR7tK2mW9p", ana: "ana-L4bY6cH1vT2xN9kR", ben: "ben-W8pL3bY6cZ1Hq7vT" };

test.runIf(hasNginx)(
  "three people go from invitation to leaving, behind nginx with TLS",
  async () => {
    const home = new Scratch();
    home.env.SPINE_KEY_STORE = "file";
    const [tracker, payroll] = [await workbench(home), await workbench(home)];
    // The log's name shows which key a server was given, since its replies would have the key taken out.
    const ownLog = { ...tracker.entry, env: { RUN_LOG: home.path("tracker-${user-secret:tracker}") } };
    const config = { mcpServers: { tracker: ownLog, payroll: payroll.entry }, policy: { tracker__set: "ask" } };
    const { url, trust } = await serveBehindNginx(home, config, PASS_SOCKETS);
    async function lead(args: string[], input?: string) {
      const { code, stdout, stderr } = await spine(home, args, { input });
      expect(code, stderr).toBe(0);
      return stdout.trim();
    }
    await lead(["secret", "set", "tracker"], KEYS.owner);
    await lead(["remember", "The lead plans a reorganisation."]);
    await lead(["group", "set", "builders", "--servers", "tracker"]);
    await lead(["group", "set", "office", "--servers", "payroll"]);

    async function invite(name: string, group: string) {
      const page = await open(await lead(["user", "add", name, "--group", group]), { ignoreHTTPSErrors: true });
      await press(page, "Accept");
      await press(page, "Claude Code");
      const [token] = /spine_[\w.-]+/.exec(await page.locator(".setup-steps").innerText()) as string[];
      const client = await connect(new Scratch(), { env: { ...trust, SPINE_URL: url, SPINE_TOKEN: token } });
      await sees(page, "Claude Code is connected.");
      return { page, ...client };
    }
    const [ana, ben, cleo] = [
      await invite("ana", "builders"),
      await invite("ben", "builders"),
      await invite("cleo", "office"),
    ];

    expect((await ana.data("tracker__get", { id: "early" })).error.message).toContain("tracker");
    for (const [{ page, call }, name] of [
      [ana, "ana"],
      [ben, "ben"],
    ] as const) {
      await visit(page, "secrets");
      await press(page, "New secret");
      await page.getByLabel("Name").fill("tracker");
      await page.getByLabel("Value").fill(KEYS[name]);
      await press(page, "Store");
      await page.getByRole("dialog").waitFor({ state: "hidden" });
      await call("tracker__get", { id: name });
      expect(readFileSync(home.path(`tracker-${KEYS[name]}`), "utf8")).toMatch(new RegExp(`^run ${name}$`, "m"));
    }

    expect((await cleo.data("tracker__get")).error).toBeDefined();
    expect((await ana.data("payroll__get")).error).toBeDefined();
    await lead(["group", "join", "office", "ana"]);
    expect(textOf(await ana.call("payroll__get"))).toBe("first");

    await ana.data("memory_persist", { content: "Ana plans a sabbatical." });
    await ana.data("memory_persist", { content: "The team plans in March.", scope: "team" });
    const recalled = async ({ data }) =>
      (await data("memory_recall", { query: "plans" })).memories.map(({ content }) => content);
    expect(await recalled(ben)).toEqual(["The team plans in March."]);

    const write = () => ben.call("tracker__set", { value: "closed" });
    expect(textOf(await write())).toContain("approval_required");
    await visit(ana.page, "approvals");
    expect(await ana.page.getByRole("button", { name: "Allow once" }).count()).toBe(0);
    await visit(ben.page, "approvals");
    await press(ben.page, "Allow once");
    await expect.poll(async () => textOf(await write())).toBe("set");

    await cleo.data("case_create", { title: "Lease", case_type: "litigation", case_id: "14" });
    await visit(cleo.page, "cases/14");
    const buffer = randomBytes(3_000_000);
    await cleo.page.getByLabel("Choose files").setInputFiles({ name: "scan.bin", mimeType: "", buffer });
    await sees(cleo.page, "Added 1 file.");
    expect(JSON.stringify(await cleo.data("evidence_list", { case_id: "14" }))).toContain(
      createHash("sha256").update(buffer).digest("hex"),
    );

    const oversight = (await lead(["user", "usage"])) + JSON.stringify(await callFromCli(home, "audit_query"));
    expect(oversight).toMatch(/ben +tracker +tracker__set/);
    expect(oversight).not.toMatch(/sabbatical|closed/);

    await lead(["user", "disable", "ana"]);
    expect(JSON.stringify(await ana.data("memory_recall", { query: "plans" }).catch(String))).not.toContain(
      "sabbatical",
    );
    await ana.page.reload();
    await ana.page.getByRole("heading", { name: /sign in/i }).waitFor();
    expect(home.filesHolding("sabbatical")).not.toEqual([]);
    await lead(["user", "erase", "ana", "--yes"]);
    expect(home.filesHolding("sabbatical")).toEqual([]);
    expect(textOf(await ben.call("tracker__get"))).toBe("closed");
  },
  240_000,
);
