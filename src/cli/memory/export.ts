import { existsSync } from "node:fs";
import { SpineError } from "../../core/errors.ts";
import { writeAtomically } from "../../hosts/node/files/files.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import { withHubClient } from "../hub-client/connect.ts";
import { print } from "../output.ts";

export interface MemoryExportFlags {
  scope?: string;
  force?: boolean;
}

/** `spine memory export`. */
export function exportMemories(file: string, { scope, force }: MemoryExportFlags): Promise<void> {
  if (existsSync(file) && !force)
    throw new SpineError("conflict", `${file} exists.`, { hint: "Add --force to overwrite it." });
  return withHubClient(async ({ call }) => {
    const pages: JsonObject[] = [];
    for (let after: unknown = 0; after !== null; after = pages.at(-1)?.next_after)
      pages.push(await call("memory_export", { scope, after }));
    writeAtomically(file, pages.map(({ markdown }) => markdown).join(""));
    const count = pages.reduce((sum, { memories }) => sum + Number(memories), 0);
    const [{ scope: name, other_scopes: others }] = pages as [{ scope: string; other_scopes: string[] }];
    print(`Wrote ${count} ${count === 1 ? "memory" : "memories"} of the scope ${name} to ${file}.`);
    if (others.length > 0) print(`--scope exports another: ${others.join(", ")}.`);
  });
}
