import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT, Scratch } from "../support/scratch.ts";
import { NODE_24 } from "./support/newer-node.ts";

const run = promisify(execFile);
const SCRIPT = "scripts/make-release-branch.mjs";

/** Other tests are running the built program, so this checkout's build only copies it. */
function checkout(scratch: Scratch, build: string) {
  const folder = scratch.repository("checkout");
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const name of ["config.schema.json", "LICENSE", ".gitignore", SCRIPT])
    cpSync(join(ROOT, name), join(folder, name));
  writeFileSync(join(folder, "scripts/build.mjs"), `import fs from "node:fs"; ${build}`);
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  const git = (...args: string[]) => scratch.git(folder, ...args);
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  git("add", ".");
  git("commit", "-m", "Add the source");
  const release = () => run(process.execPath, [SCRIPT], { cwd: folder, env: scratch.env });
  return { folder, git, release, version: manifest.version };
}

test("the release branch installs globally and runs through npx, with no build", { timeout: 600_000 }, async () => {
  const scratch = new Scratch();
  const copy = `fs.cpSync(${JSON.stringify(join(ROOT, "dist"))}, "dist", { recursive: true })`;
  const { folder, git, release, version } = checkout(scratch, copy);
  const head = git("rev-parse", "HEAD");
  await release();
  expect([git("branch", "--show-current"), git("rev-parse", "HEAD"), git("status", "-s")]).toEqual(["main", head, ""]);

  const PATH = [dirname(NODE_24), process.env.PATH].join(delimiter);
  const prefix = scratch.mkdir("prefix");
  const url = `git+${pathToFileURL(folder)}#release`;
  const npm = { cwd: scratch.folder, env: { ...process.env, PATH, npm_config_cache: scratch.path("npm") } };
  await run("npm", ["install", "-g", "--prefix", prefix, "--no-audit", "--no-fund", url], npm);
  expect(existsSync(join(prefix, "lib/node_modules/spine-hub/node_modules/rolldown"))).toBe(false);
  const spine = (...args: string[]) => run(join(prefix, "bin/spine"), args, { env: { ...scratch.env, PATH } });
  await spine("call", "memory_persist", "--content", "The kiln fires on Tuesdays.");
  expect((await spine("call", "memory_recall", "--query", "kiln")).stdout).toContain("Tuesdays");
  const viaNpx = await run("npx", ["--yes", url, "--version"], {
    ...npm,
    env: { ...npm.env, SPINE_HOME: scratch.home },
  });
  expect(viaNpx.stdout).toContain(version);
});

test("a release follows the last one, and is refused for uncommitted files, a failed build or another branch", async () => {
  const scratch = new Scratch();
  const build = 'fs.mkdirSync("dist", { recursive: true }); fs.writeFileSync("dist/spine.js", "")';
  const { folder, git, release } = checkout(scratch, build);
  git("branch", "release");
  await expect(release()).rejects.toThrow("holds something else");
  git("branch", "-D", "release");
  await release();
  const first = git("rev-parse", "release");

  // As in a new clone, which has only the remote's branch.
  git("update-ref", "refs/remotes/origin/release", first);
  git("branch", "-D", "release");
  await release();
  const second = git("rev-parse", "release");
  expect(git("rev-parse", "release^")).toBe(first);

  writeFileSync(join(folder, "scripts/build.mjs"), 'throw new Error("No compiler")');
  await expect(release()).rejects.toThrow("Commit or remove these first");
  git("commit", "-am", "Break the build");
  await expect(release()).rejects.toThrow("No compiler");
  expect(git("rev-parse", "release")).toBe(second);
});
