// Times Spine beside its peers in one interleaved run, and writes the table in docs/internals/performance.md.
// `npm run bench -- start latency` runs only those measures, and writes nothing.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, networkInterfaces } from "node:os";
import { join } from "node:path";
import { MEASURES } from "./measures/index.ts";

const PAGE = join(import.meta.dirname, "../../docs/internals/performance.md");
const { dependencies } = JSON.parse(readFileSync(join(import.meta.dirname, "package.json"), "utf8"));
const only = process.argv.slice(2);

// The gateways listen on every interface, with no sign-in.
const addresses = Object.values(networkInterfaces()).flat();
if (!process.env.SPINE_BENCH_CONFINED) {
  const installed = (name: string) => existsSync(join(import.meta.dirname, "node_modules", name));
  if (!Object.keys(dependencies).every(installed))
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], {
      cwd: import.meta.dirname,
      stdio: "inherit",
    });
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status, error } = spawnSync(
    "unshare",
    ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...again],
    {
      stdio: "inherit",
      env: { ...process.env, SPINE_BENCH_CONFINED: "1" },
    },
  );
  if (error) console.error("The benchmark needs Linux, with `unshare` and `ip`, for a network that has only loopback.");
  process.exit(status ?? 1);
}
if (addresses.some(({ internal }) => !internal)) throw new Error("This network has more than loopback.");

// So that the products are ended too. Each of them, and each home, has a listener for the exit.
process.setMaxListeners(0);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const unknown = only.find((name) => !(name in MEASURES));
if (unknown) throw new Error(`There is no measure "${unknown}". There are: ${Object.keys(MEASURES).join(", ")}.`);

const lines = ["| Measure | Spine | Beside | Ratio | Target | Met |", "|---|---|---|---|---|---|"];
for (const [name, measure] of Object.entries(MEASURES)) {
  if (only.length > 0 && !only.includes(name)) continue;
  const started = performance.now();
  for (const row of await measure()) {
    lines.push(`| ${row.join(" | ")} |`);
    console.log(lines.at(-1));
  }
  console.log(`${name} took ${Math.round((performance.now() - started) / 1000)} s.`);
}

if (only.length === 0) {
  const versionOf = (name: string) =>
    JSON.parse(readFileSync(join(import.meta.dirname, "node_modules", name, "package.json"), "utf8")).version;
  const peers = Object.keys(dependencies).map((name) => `\`${name}\` ${versionOf(name)}`);
  const setting = `On ${availableParallelism()} cores with Node ${process.versions.node}, and ${peers.join(", ")}.`;
  const table = `<!-- measured -->\n\n${lines.join("\n")}\n\n${setting}\n\n<!-- /measured -->`;
  writeFileSync(
    PAGE,
    readFileSync(PAGE, "utf8").replace(/<!-- measured -->.*<!-- \/measured -->/s, () => table),
  );
  execFileSync("npx", ["--no-install", "biome", "format", "--write", PAGE]);
}
process.exit();
