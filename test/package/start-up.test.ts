import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { parseSync, Visitor } from "rolldown/utils";
import { expect, test } from "vitest";
import { BUNDLES } from "../../scripts/bundles.mjs";
import { callFromCli, spine } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";

const compiled = (scratch: Scratch, name = "") => join(scratch.home, "compiled", name);
const savedAt = (scratch: Scratch) =>
  Object.fromEntries(readdirSync(compiled(scratch)).map((name) => [name, statSync(compiled(scratch, name)).mtimeMs]));
const hubCode = (scratch: Scratch) =>
  compiled(
    scratch,
    readdirSync(compiled(scratch)).find((name) => name.startsWith("call_hub-")),
  );
const works = async (scratch: Scratch) =>
  expect(await callFromCli(scratch, "session_list")).toMatchObject({ sessions: expect.any(Array) });

test("the forwarders are one small file, with no SDK, schema or database in it", async () => {
  const { output } = await build({ ...BUNDLES.bin, write: false });
  const files = output.flatMap(({ moduleIds }) => moduleIds).map((id) => id.replaceAll("\\", "/"));
  expect(output).toHaveLength(1);
  expect(files.filter((file) => /modelcontextprotocol|zod|sqlite|commander/.test(file))).toEqual([]);
  expect(output[0].code.length).toBeLessThan(80_000);
});

test("the hub starts without its large libraries, and no chunk needs Node's own `import()`", async () => {
  const { output } = await build({ ...BUNDLES.program, write: false });
  const loadedBy = (entry: string) => {
    const chunks = new Set(output.filter(({ name }) => name === "main" || name === entry));
    for (const { imports } of chunks) for (const one of output) if (imports.includes(one.fileName)) chunks.add(one);
    return chunks;
  };
  // `spine --help` does without the hub.
  expect([...loadedBy("program")].map(({ name }) => name)).not.toContain("core");
  // `spine call` and the search for tools do without the SDK.
  for (const entry of ["call", "local-port", "search"])
    expect([...loadedBy(entry)].map(({ name }) => name)).not.toContain("protocol");
  const loaded = loadedBy("in-process");
  const files = [...loaded].flatMap(({ moduleIds }) => moduleIds).map((id) => id.replaceAll("\\", "/"));
  const libraries = files.flatMap((file) => /.*node_modules\/((@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []);
  // What the first reply does not need is loaded with `await import`: see "Start-up" in docs/internals/architecture.md.
  expect(libraries).toContain("zod");
  expect(
    libraries.filter((name) => /undici|hono|openai|octokit|notion|compromise|chrono|pdf|csv|^ws$/.test(name)),
  ).toEqual([]);
  expect([...loaded].reduce((bytes, { code }) => bytes + code.length, 0)).toBeLessThan(1_300_000);

  // The program's chunks run as plain scripts, where it would throw.
  const withImport: string[] = [];
  for (const { fileName, code } of output.filter(({ code }) => /\bimport\(/.test(code)))
    new Visitor({ ImportExpression: () => withImport.push(fileName) }).visit(parseSync(fileName, code).program);
  expect(withImport).toEqual([]);
});

test("compiled code is kept privately in the home, and V8 accepts it at the next start", async () => {
  const scratch = new Scratch();
  await works(scratch);
  if (process.platform !== "win32") expect(statSync(hubCode(scratch)).mode & 0o777).toBe(0o600);
  const first = savedAt(scratch);
  await works(scratch);
  expect(savedAt(scratch)).toMatchObject(first);
});

test("compiled code holds nothing of what was called", async () => {
  const scratch = new Scratch();
  await callFromCli(scratch, "memory_persist", { key: "pet", content: "The axolotl is called Zq." });
  expect(scratch.filesHolding("axolotl")).not.toEqual([]);
  const code = Buffer.concat(Object.keys(savedAt(scratch)).map((name) => readFileSync(compiled(scratch, name))));
  expect([code.includes("memory_persist"), code.includes("axolotl")]).toEqual([true, false]);
});

test.each([
  ["emptied", () => Buffer.alloc(0)],
  ["cut short", (bytes: Buffer) => bytes.subarray(0, bytes.length / 2)],
  ["damaged in the middle", (bytes: Buffer) => bytes.fill(0xff, 5000, 50_000)],
])("compiled code that was %s is made again", async (_, spoil) => {
  const scratch = new Scratch();
  await works(scratch);
  const spoiled = spoil(readFileSync(hubCode(scratch)));
  writeFileSync(hubCode(scratch), spoiled);
  await works(scratch);
  expect(readFileSync(hubCode(scratch)).equals(spoiled)).toBe(false);
});

test("several first starts at once all work, and clear what other versions left", async () => {
  const scratch = new Scratch();
  mkdirSync(compiled(scratch), { recursive: true });
  writeFileSync(compiled(scratch, "old"), "");
  utimesSync(compiled(scratch, "old"), 0, 0);
  await Promise.all([1, 2, 3].map(() => works(scratch)));
  await works(scratch);
  expect(existsSync(compiled(scratch, "old"))).toBe(false);
});

test("a start that cannot keep its code works, and says nothing", async () => {
  const scratch = new Scratch();
  await works(scratch);
  rmSync(compiled(scratch), { recursive: true });
  writeFileSync(compiled(scratch), "");
  expect(await spine(scratch, ["call", "session_list"])).toMatchObject({ code: 0, stderr: "" });
});

test("no home is made for the sake of compiled code, and a hook keeps it in the home that it names", async () => {
  const scratch = new Scratch();
  expect(await spine(scratch, ["serve", "--help"])).toMatchObject({ code: 0 });
  await spine(scratch, ["hook", "SessionStart", "--home", scratch.path("other")], { input: "{}" });
  expect(existsSync(scratch.home)).toBe(false);
  expect(readdirSync(scratch.path("other/compiled")).join()).toContain("hook_hub-");
});
