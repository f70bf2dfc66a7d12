import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { JsonObject } from "../../../../../core/json.ts";
import { claudeCode } from "../../../clients/claude-code.ts";
import { userSettingsFile } from "../../../clients/claude-code-files.ts";
import type { Client } from "../../../clients/client.ts";
import { Drafts } from "../../../clients/documents/drafts.ts";
import { ownHooks } from "../../../clients/hooks.ts";
import { CLIENTS, here, installedClients, listsOf } from "../../../clients/index.ts";
import { findProgram } from "../../../clients/programs.ts";
import { homeOf, spineEntries } from "../../../clients/spine-entry.ts";
import type { Home } from "../../../home.ts";
import type { Check, Finding } from "./check.ts";

function missingFile({ command, args }: JsonObject): string | undefined {
  if (!findProgram(String(command), process.env)) return String(command);
  const [script] = Array.isArray(args) ? args.map(String) : [];
  return script && isAbsolute(script) && !existsSync(script) ? script : undefined;
}

function examine(client: Client, home: Home): Finding[] {
  const place = here();
  if (!installedClients(place).includes(client)) return [];
  const drafts = new Drafts();
  const hint = `Run \`spine install ${client.id}\`.`;
  const entries = listsOf(client, place, drafts).flatMap((list) =>
    spineEntries(drafts, list).map(([name, entry]): Finding => {
      const where = `"${name}" in ${list.file}`;
      const missing = missingFile(entry);
      if (missing) return { status: "fail", message: `${where} runs ${missing}, which does not exist.`, hint };
      if (homeOf(entry) !== home.folder)
        return { status: "warn", message: `${where} uses another home, ${homeOf(entry)}.` };
      return { status: "ok", message: where };
    }),
  );
  const hooks = client === claudeCode ? ownHooks(drafts, userSettingsFile(place)) : [];
  const lost = hooks.map(({ hook }) => hook.args && missingFile(hook)).find(Boolean);
  return [
    ...(entries.length > 0
      ? entries
      : [{ status: "warn" as const, message: `${client.title} does not use Spine.`, hint }]),
    ...(lost ? [{ status: "fail" as const, message: `Spine's hooks run ${lost}, which does not exist.`, hint }] : []),
  ];
}

export const clientChecks: Check[] = CLIENTS.map((client) => ({
  name: client.id,
  run: (home) => examine(client, home),
}));
