import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { NODE_24 } from "./newer-node.ts";

const run = promisify(execFile);
const ROOT = join(import.meta.dirname, "../../..");

/** Packs Spine and installs it globally on Node 24, under a prefix of its own whose name has a space. */
export default async function setup({ provide }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "spine-tarball-")));
  const [source, prefix] = [join(folder, "source"), join(folder, "my prefix")];
  // Other tests are running the built program, so it must not be built again.
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const name of [...manifest.files, "LICENSE"].filter((name) => existsSync(join(ROOT, name))))
    cpSync(join(ROOT, name), join(source, name), { recursive: true });
  writeFileSync(join(source, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const packed = await run("npm", ["pack", "--json", "--pack-destination", folder], { cwd: source });
  const tarball = join(folder, JSON.parse(packed.stdout)[0].filename);

  const PATH = [join(prefix, "bin"), dirname(NODE_24), process.env.PATH].join(delimiter);
  await run("npm", ["install", "-g", "--prefix", prefix, "--no-audit", "--no-fund", tarball], {
    cwd: folder,
    env: { ...process.env, PATH },
  });
  provide("installed", { prefix, tarball, PATH });
  return () => rmSync(folder, { recursive: true, force: true });
}
