import { expect, test } from "vitest";
import { callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, type Served, serve } from "../support/serve.ts";

const contents = ({ memories }) => memories.map(({ content }) => content).sort();

/** A colleague's own Spine, with the team's hub mounted, and a clone of the shop. */
async function laptop(team: Scratch, hub: Served, user: string, remote: string) {
  const scratch = new Scratch();
  scratch.env.SPINE_KEY_STORE = "file";
  const token = await createToken(team, user, "--user", user);
  const added = await spine(scratch, ["add", "team", `${hub.url}/mcp`, "-H", `Authorization: Bearer ${token}`]);
  expect(added.stdout).toContain("your team's hub");
  const cwd = scratch.repository("shop");
  scratch.git(cwd, "remote", "add", "origin", remote);
  const { data } = await connect(scratch, { cwd });
  /** A write waits for the user's approval, as that of any server which they have added. */
  const approved = async (tool: string, args: object) => {
    await spine(scratch, ["approve", (await data(tool, args)).error.approval]);
    return data(tool, args);
  };
  return { scratch, cwd, data, approved };
}

test("colleagues with their own Spine share a repository's memories through the team's hub, and nothing else", async () => {
  const team = new Scratch();
  const hub = await serve(team);
  const [ana, ben] = await Promise.all([
    laptop(team, hub, "ana", "git@example.com:acme/Shop.git"),
    laptop(team, hub, "ben", "https://example.com/acme/shop"),
  ]);
  const [ours, everywhere, own] = [
    "The shop deploys on Tuesdays.",
    "Nobody deploys in August.",
    "Ben deploys from home.",
  ];
  const { id } = await ana.approved("memory_persist", { content: ours, scope: "project-team" });
  await ana.approved("memory_persist", { content: everywhere, scope: "team" });
  await ben.data("memory_persist", { content: own });

  const query = "deploys";
  expect(contents(await ben.data("memory_recall", { query }))).toEqual([own, everywhere, ours]);
  expect(await ben.data("memory_get", { id })).toMatchObject({
    scope: "project-team:example.com/acme/shop",
    saved_by: "ana",
  });
  const elsewhere = { cwd: ben.scratch.repository("blog") };
  const inBlog = await callFromCli(ben.scratch, "memory_recall", { query }, elsewhere);
  expect([contents(inBlog), inBlog.warning]).toEqual([[everywhere], undefined]);
  const unnamed = await callFromCli(ben.scratch, "memory_persist", { content: "x", scope: "project-team" }, elsewhere);
  expect(unnamed.error.message).toContain("no git remote");

  // The hub's owner has a clone too, which the hub knows by its path.
  const clone = team.repository("shop");
  team.git(clone, "remote", "add", "origin", "https://example.com/acme/shop.git");
  expect(contents(await callFromCli(team, "memory_recall", { query }, { cwd: clone }))).toEqual([everywhere, ours]);
  expect([team.filesHolding("from home"), team.filesHolding(ben.cwd)]).toEqual([[], []]);

  // Nobody is asked to send a private note there because the id that it replaces is unknown.
  const stray = await ben.data("memory_persist", { content: own, supersedes: "mem_0mk3x9a1c4f0e9b27d51a" });
  expect(stray.error.type).toBe("not_found");
  expect((await ana.approved("memory_persist", { content: `${ours} At noon.`, supersedes: id })).id).toMatch(/^mem_/);

  expect((await ben.approved("memory_forget", { id })).error.type).toBe("denied");
  await ana.approved("memory_forget", { id });
  expect(contents(await ben.data("memory_recall", { query }))).toEqual([own, everywhere]);

  expect(ben.scratch.filesHolding("Nobody deploys")).toEqual([]);

  await hub.stop();
  const alone = await ben.data("memory_recall", { query });
  expect([contents(alone), alone.warning]).toEqual([[own], expect.stringContaining('hub, "team", was left out')]);
}, 180_000);

test("a team memory that nobody else can reach says so", async () => {
  const { stderr } = await spine(new Scratch(), ["call", "memory_persist", "--content", "x", "--scope", "team"]);
  expect(stderr).toContain("Nobody else can recall it");
});
