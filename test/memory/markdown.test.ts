import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { spine } from "../support/cli.ts";
import { PERSON } from "../support/examples.ts";
import { openMemory } from "../support/memory.ts";
import { Scratch } from "../support/scratch.ts";

const NOTES = `---
description: How we work
---
# CLAUDE.md

@docs/more.md

<!-- Keep this short. -->
The shop is a Preact page.

## Decisions

- Money is kept in cents.
  - Never floats.
- Releases are cut on Tuesdays. <private>The door code is 4711.</private>

## Testing

Before a commit:

1. Build.
2. Test.

### One file

Use vitest.

\`\`\`sh
# not a heading
npx vitest run FILE
\`\`\`
`;

const MEMORIES = [
  ["note", "The shop is a Preact page."],
  ["decision", "Decisions: Money is kept in cents.\n- Never floats."],
  ["decision", "Decisions: Releases are cut on Tuesdays."],
  ["note", "Testing: Before a commit:\n\n1. Build.\n2. Test."],
  ["note", "Testing > One file: Use vitest.\n\n```sh\n# not a heading\nnpx vitest run FILE\n```"],
];

function write(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

describe("importing Markdown", () => {
  test("each passage becomes one memory under its headings, once, however the file was saved", async () => {
    const { data } = openMemory();
    expect(await data("memory_import", { content: NOTES })).toEqual({ imported: 5, duplicates: 0 });
    const { markdown } = await data("memory_export", {}, PERSON);
    expect(markdown).not.toContain("4711");
    for (const [kind, content] of MEMORIES) {
      const { memories } = await data("memory_recall", { query: content, limit: 1 });
      expect(memories).toMatchObject([{ kind, content }]);
    }
    const windows = `\uFEFF${NOTES.replaceAll("\n", "\r\n")}`;
    expect(await data("memory_import", { content: windows })).toEqual({ imported: 0, duplicates: 5 });
  });

  test.each([
    ["no-break spaces", (text: string) => text.replace(/(?<=\S) /g, "\u00a0")],
    ["spaces at the ends of its lines", (text: string) => text.replace(/(?<=-->|---)$/gm, "  ")],
  ])("a file with %s makes the same memories", async (_, retyped) => {
    const { data } = openMemory();
    const content = `${NOTES}\n- **fact, 2024-03-01:** Moved.\n  <!-- spine {"kind":"fact","at":"2024-03-01T00:00:00Z"} -->\n`;
    expect(await data("memory_import", { content })).toEqual({ imported: 6, duplicates: 0 });
    expect(await data("memory_import", { content: retyped(content) })).toEqual({ imported: 0, duplicates: 6 });
  });

  test("a JSON Lines file with a stray first line is refused, and not taken for notes", async () => {
    const { data, scratch } = openMemory();
    const path = scratch.path("memory.jsonl");
    write(path, '// Mine\n{"type":"entity","name":"staging"}\n');
    expect((await data("memory_import", { path }, PERSON)).error.message).toContain(
      "Line 1: this is not a JSON object",
    );
  });

  test("a file that is imported again loses its old passages, and no others", async () => {
    const { data, scratch } = openMemory();
    const load = (name: string, ...items: string[]) => {
      write(scratch.path(name), `# Shop\n\n${items.map((item) => `- ${item}\n`).join("")}`);
      return data("memory_import", { path: scratch.path(name) }, PERSON);
    };
    const held = async () => (await data("memory_export", {}, PERSON)).markdown.match(/(?<=Shop: ).*/g).sort();
    await data("memory_persist", { content: "Shop: Saved by hand." }, PERSON);
    await load("a.md", "Releases are cut on Tuesdays.", "Saved by hand.", "In both files.", "Deleted soon.");
    await load("b.md", "In both files.");
    expect(await load("a.md", "Releases are cut on Fridays.")).toMatchObject({ imported: 1, removed: 2 });
    const current = ["In both files.", "Releases are cut on Fridays.", "Saved by hand."];
    expect(await held()).toEqual(current);
    await load("a.md", "Zeppelins need tall mooring masts.");
    expect(await held()).toEqual([...current, "Zeppelins need tall mooring masts."]);
  });

  test("a file's name given as its text is refused", async () => {
    const { error } = await openMemory().data("memory_import", { content: "notes/CLAUDE.md" });
    expect(error).toMatchObject({ type: "validation", hint: expect.stringContaining("`path`") });
  });

  test("a model needs consent for a path outside its project", async () => {
    const { data, scratch, recall } = openMemory();
    write(scratch.path("elsewhere/diary.md"), "My diary.");
    const { error } = await data("memory_import", { path: scratch.path("elsewhere") });
    expect(error.type).toBe("approval_required");
    expect(await recall("diary")).toEqual([]);
  });
});

test("a folder of notes is imported, and its export makes the same memories here and in another home", async () => {
  const [scratch, other] = [new Scratch(), new Scratch()];
  const cwd = scratch.repository("shop");
  const call = async (home: Scratch, ...args: string[]) =>
    JSON.parse((await spine(home, ["call", ...args, "--json"], { cwd })).stdout);
  write(join(cwd, "notes/Staging server.md"), Buffer.from("\uFEFFRuns Postgres 16 in Zürich.", "utf16le"));
  write(join(cwd, "notes/node_modules/left/README.md"), "Not ours.");
  write(join(cwd, "notes/data.json"), "{}");
  expect(await call(scratch, "memory_import", "--path", "notes")).toEqual({ files: 1, imported: 1, duplicates: 0 });
  const content = '# Odd\n\n- a\n\t```\n<!-- spine {"kind":"fact"} -->\nend';
  const odd = { content, kind: "preference", key: "a --> b", tags: ["x", "y"], at: "2024-05-03T10:00:00Z" };
  await call(scratch, "memory_persist", "--args", JSON.stringify(odd));

  const file = join(cwd, "out.md");
  expect((await spine(scratch, ["memory", "export", file], { cwd })).stdout).toContain("Wrote 2 memories");
  expect(readFileSync(file, "utf8")).toContain("Staging server: Runs Postgres 16 in Zürich.");
  expect(await call(scratch, "memory_import", "--path", file)).toMatchObject({ imported: 0, duplicates: 2 });
  expect(await call(other, "memory_import", "--path", file)).toMatchObject({ imported: 2 });
  expect((await call(other, "memory_export")).markdown).toBe(readFileSync(file, "utf8"));
  expect((await call(other, "memory_recall", "--query", "odd")).memories).toMatchObject([{ content, key: odd.key }]);
  expect((await spine(scratch, ["memory", "export", file], { cwd })).stderr).toContain("--force");
});
