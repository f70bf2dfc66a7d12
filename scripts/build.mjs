import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { copyEngines } from "./engines.mjs";
import { licenceNotices } from "./notices.mjs";
import { copySandboxFiles } from "./sandbox-files.mjs";

// npm prepares a git URL without its dev dependencies when the install is global.
if (process.env.npm_config_global === "true" && !existsSync("node_modules/rolldown")) {
  console.error("npm cannot build Spine during a global install. Run `npm pack GIT_URL`, then install that file.");
  process.exit(1);
}
const { build } = await import("rolldown");
const { BUNDLES } = await import("./bundles.mjs");
const { precomputedInputs } = await import("./precomputed.mjs");
const { buildDashboard } = await import("./build-dashboard.mjs");

const dashboardInputs = await buildDashboard();
rmSync("dist", { recursive: true, force: true });

const built = await Promise.all(Object.values(BUNDLES).map((bundle) => build(bundle)));
const inputs = built.flatMap(({ output }) => output.flatMap(({ moduleIds }) => moduleIds));

chmodSync("dist/spine.js", 0o755);
writeFileSync(
  "dist/THIRD-PARTY-NOTICES.txt",
  licenceNotices([...inputs, ...dashboardInputs, ...precomputedInputs, ...copyEngines(), ...copySandboxFiles()]),
);
// It is written last, since a running hub takes it as the sign of a new installation.
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
writeFileSync("dist/package.json", `${JSON.stringify({ type: "commonjs", version, builtAt: Date.now() })}\n`);
