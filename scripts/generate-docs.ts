// Writes the references that derive from the source. With --check it only says which are stale.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { configJsonSchema } from "../src/core/config/schema.ts";
import type { JsonObject } from "../src/lib/json/json.ts";
import { builtInTools } from "./built-in-tools.ts";
import { fieldTable, GENERATED } from "./reference/fields.ts";
import { toolReference } from "./reference/tools.ts";

/** As the linter wants it. */
function formatted(markdown: string): string {
  const args = ["node_modules/@biomejs/biome/bin/biome", "format", "--stdin-file-path=docs/page.md"];
  return execFileSync(process.execPath, args, { input: markdown, encoding: "utf8" });
}

const settings = configJsonSchema() as JsonObject;
const files = {
  "config.schema.json": `${JSON.stringify(settings, null, 2)}\n`,
  "docs/reference/tools.md": formatted(toolReference(await builtInTools())),
  "docs/reference/settings.md": formatted(
    `${[
      "# Settings reference",
      GENERATED,
      "Every key of `config.json`. A `?` marks an optional key, and `*` a name of your choice. Editors can check the file against [config.schema.json](../../config.schema.json).",
      fieldTable("Setting", settings),
    ].join("\n\n")}\n`,
  ),
};

for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (!existsSync(file) || readFileSync(file, "utf8") !== text) {
    console.error(`${file} is stale. Run: npm run docs`);
    process.exitCode = 1;
  }
}
