// Commits the built package to the branch `release`, from which npm installs with no build. It pushes nothing, and
// changes neither the checked-out branch nor the index.
import { execFileSync, execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const BRANCH = "release";
const cwd = join(import.meta.dirname, "..");

const git = (args, options) => execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe", ...options }).trim();

/** The last release, which the new one follows so that pushing it needs no force. Another clone may have made it. */
function lastRelease() {
  const refs = [`refs/heads/${BRANCH}`, `refs/remotes/origin/${BRANCH}`];
  const tips = git(["for-each-ref", "--format=%(objectname)", ...refs]);
  if (!tips) return undefined;
  const [tip, other] = git(["merge-base", "--independent", ...tips.split("\n")]).split("\n");
  if (other) throw new Error(`${BRANCH} and origin/${BRANCH} have diverged. Delete the local one, and run this again.`);
  if (!git(["ls-tree", tip, "dist/spine.js"])) throw new Error(`The branch ${BRANCH} holds something else.`);
  return tip;
}

/** Builds the package, and gives the files that npm would publish. */
function builtFiles() {
  const listing = execSync("npm pack --dry-run --json --foreground-scripts=false", { cwd, stdio: "pipe" });
  return JSON.parse(listing)[0].files.map(({ path }) => path);
}

function writeTree(files, texts) {
  const folder = mkdtempSync(join(tmpdir(), "spine-release-"));
  const env = { ...process.env, GIT_INDEX_FILE: join(folder, "index") };
  const add = (...args) => ["-c", "core.autocrlf=false", "update-index", "--add", ...args];
  try {
    git(add("-z", "--stdin"), { env, input: files.join("\0") });
    for (const [name, input] of Object.entries(texts))
      git(add("--cacheinfo", "100644", git(["hash-object", "-w", "--stdin"], { input }), name), { env });
    return git(["write-tree"], { env });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

try {
  const changed = git(["status", "--porcelain"]);
  if (changed) throw new Error(`A release is made from a commit. Commit or remove these first:\n${changed}`);
  const parent = lastRelease();
  // With a script such as prepare or build in the manifest, npm would install the dev dependencies to run it.
  const { scripts: _, devDependencies: __, ...manifest } = JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"));
  const tree = writeTree(builtFiles(), {
    "package.json": `${JSON.stringify(manifest, null, 2)}\n`,
    // Git on Windows would otherwise change the line ends.
    ".gitattributes": "* -text\n",
  });
  const message = `Release ${manifest.version}, built from ${git(["rev-parse", "HEAD"])}`;
  const commit = git(["commit-tree", tree, "-m", message, ...(parent ? ["-p", parent] : [])]);
  // Unlike update-ref, this refuses a branch that some worktree has checked out.
  git(["branch", "--force", "--no-track", BRANCH, commit]);
  console.log(`${message}, is on the branch ${BRANCH}. Publish it with: git push origin ${BRANCH}`);
} catch (error) {
  console.error(String(error.stderr || error.message).trim());
  process.exit(1);
}
