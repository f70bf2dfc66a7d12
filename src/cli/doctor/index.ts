import { toSpineError } from "../../core/errors.ts";
import { locateHome } from "../../hosts/node/home.ts";
import { print, printJson } from "../output.ts";
import { isRemote } from "../remote-mode.ts";
import type { ChangeFlags } from "../setup/plan/apply.ts";
import type { Check, Finding } from "./check.ts";
import { clientChecks } from "./clients.ts";
import { conversationsCheck } from "./conversations.ts";
import { configCheck, databaseCheck, homeCheck, nodeCheck, projectsCheck } from "./home.ts";
import { sandboxCheck } from "./sandbox.ts";
import { serversCheck } from "./servers.ts";
import { serviceCheck } from "./service.ts";
import { plainKeysCheck, vaultCheck } from "./vault.ts";

const CHECKS: Check[] = [
  nodeCheck,
  homeCheck,
  configCheck,
  databaseCheck,
  serviceCheck,
  projectsCheck,
  conversationsCheck,
  vaultCheck,
  plainKeysCheck,
  ...clientChecks,
  sandboxCheck,
  // This comes last, because it may leave the project.
  serversCheck,
];

async function findingsOf({ run }: Check, flags: ChangeFlags): Promise<Finding[]> {
  try {
    return await run(locateHome(), flags);
  } catch (error) {
    const { message, hint } = toSpineError(error);
    return [{ status: "fail", message, hint }];
  }
}

/** `spine doctor`. */
export async function doctor(flags: ChangeFlags): Promise<void> {
  const { json } = flags;
  const checks: (Finding & { check: string })[] = [];
  for (const check of isRemote() ? await (await import("../remote/doctor.ts")).remoteChecks() : CHECKS) {
    for (const finding of await findingsOf(check, flags)) {
      checks.push({ check: check.name, ...finding });
      const text = [finding.message, finding.hint ?? []]
        .flat()
        .join("\n")
        .replaceAll("\n", `\n${" ".repeat(22)}`);
      if (!json) print(`${finding.status.padEnd(6)}${check.name.padEnd(16)}${text}`);
    }
  }
  const failed = checks.filter(({ status }) => status === "fail").length;
  if (json) printJson({ ok: failed === 0, checks });
  else print(failed === 0 ? "Nothing is broken." : `${failed} to mend.`);
  if (failed > 0) process.exitCode = 1;
}
