// What the sandbox library runs beside its own code. src/cli/sandbox/confine.ts tells it where they are.
import { cpSync } from "node:fs";
import { join } from "node:path";

const VENDOR = "node_modules/@anthropic-ai/sandbox-runtime/vendor";
const FILES = ["seccomp/x64/apply-seccomp", "seccomp/arm64/apply-seccomp", "java-proxy-agent/srt-proxy-agent.jar"];

/** Returns the files that were copied, for their licence notices. */
export function copySandboxFiles() {
  for (const file of FILES) cpSync(join(VENDOR, file), join("dist/sandbox", file));
  return [...FILES.map((file) => `${VENDOR}/${file}`), import.meta.filename];
}
