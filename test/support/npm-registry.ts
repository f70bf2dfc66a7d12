import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, type Scratch } from "./scratch.ts";
import { standIn } from "./stand-in.ts";

/** A registry on loopback with one package, whose program is the plain server. npm in this HOME knows no other. */
export async function npmRegistry(scratch: Scratch, name: string) {
  const folder = scratch.mkdir("package");
  const manifest = { name, version: "1.0.0", bin: { [name]: "server.mjs" } };
  const program = readFileSync(join(ROOT, "test/fixtures/plain-server.mjs"), "utf8");
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  writeFileSync(join(folder, "server.mjs"), `#!/usr/bin/env node\n${program}`, { mode: 0o755 });
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: scratch.folder });
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const asked: string[] = [];
  const { origin } = await standIn(({ url }) => {
    const path = new URL(url, origin).pathname;
    asked.push(path);
    if (path.endsWith(".tgz")) return new Response(tarball);
    if (path !== `/${name}`) return Response.json({ error: "Not found" }, { status: 404 });
    const version = { ...manifest, dist: { tarball: `${origin}/${name}/-/${name}-1.0.0.tgz`, integrity } };
    return Response.json({ name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } });
  });
  writeFileSync(join(scratch.userHome, ".npmrc"), `registry=${origin}\nupdate-notifier=false\naudit=false\n`);
  return { asked };
}
