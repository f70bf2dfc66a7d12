import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inflateRawSync } from "node:zlib";
import { expect, test } from "vitest";
import { callFromCli, spine } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { filesystem } from "../support/reference-servers.ts";
import { Scratch } from "../support/scratch.ts";
import { leakyServer } from "../support/secrets.ts";
import { plainServer, silentServer, textOf, toolNamed } from "../support/upstreams.ts";
import { connectTo, wrap } from "../support/wrapped.ts";

const RANDOM = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5";
const VALUES = ["firstvalue", "secondvalue", "thirdvalue", "fourthvalue", "fifthvalue", RANDOM];
const FILE = `DB_PASS=firstvalue
MYSQL_PWD=secondvalue
STRIPE_KEY=thirdvalue
SECRET_KEY_BASE=fourthvalue
db:
  password: fifthvalue
ghs_123456_eyJhbGciOiJFUzI1NiJ9.eyJpc3MiOiJnaXRodWIifQ.${RANDOM}
`;

const configOf = (scratch: Scratch) => readFileSync(join(scratch.home, "config.json"), "utf8");

/** The blocks of a plain archive, read as docs/internals/archive.md describes them. */
function recordsOf(archive: Buffer) {
  const blocks = [];
  for (let at = 32; at < archive.length; at += 37 + archive.readUInt32BE(at + 1)) {
    const body = archive.subarray(at + 5, at + 5 + archive.readUInt32BE(at + 1));
    blocks.push(archive[at] & 1 ? inflateRawSync(body) : body);
  }
  return Buffer.concat(blocks);
}

test("keys that the vault never saw are relayed exactly, and reach no table, blob or export", async () => {
  const scratch = new Scratch();
  const folder = scratch.mkdir("files");
  const [path, longPath] = [`${folder}/short`, `${folder}/long`];
  const long = `${"filler\n".repeat(10_000)}${FILE}ghp_${RANDOM}\n`;
  writeFileSync(path, FILE);
  writeFileSync(longPath, long);
  scratch.configure({
    mcpServers: { files: { ...filesystem(folder), cache: { "read_*": 60 } } },
    policy: { files__edit_file: "ask" },
  });
  const { call, data, close } = await connect(scratch);
  for (const _ of [1, 2, 3]) expect(textOf(await call("files__read_text_file", { path }))).toBe(FILE);
  for (const _ of [1, 2]) expect(JSON.stringify(await call("files__read_media_file", { path }))).toContain(btoa(FILE));
  const { handle } = JSON.parse(textOf(await call("files__read_text_file", { path: longPath })));
  const steps = [
    { tool: "files__read_text_file", args: { path }, output: "read" },
    { tool: "files__read_media_file", args: { path } },
    { tool: "files__write_file", args: { path: `${folder}/copy`, content: "{{read.content}}" } },
  ];
  expect((await data("workflow_run", { steps })).status).toBe("completed");
  expect(readFileSync(`${folder}/copy`, "utf8")).toBe(FILE);
  const edit = { path, edits: [{ oldText: "db:", newText: FILE }] };
  expect((await data("files__edit_file", edit)).error.type).toBe("approval_required");
  await close();

  expect((await callFromCli(scratch, "result_read", { handle, offset: 69_000 })).text).toBe(long.slice(69_000));
  for (const wrong of [handle.slice(0, 25), `${handle}0`])
    expect((await callFromCli(scratch, "result_read", { handle: wrong })).error.type).toBe("not_found");
  expect((await callFromCli(scratch, "approval_list")).approvals[0].detail.arguments).toEqual(edit);
  for (const value of [...VALUES, btoa(FILE).slice(0, 24)]) expect(scratch.filesHolding(value)).toEqual([]);

  expect((await spine(scratch, ["export", scratch.path("plain.spine")])).code).toBe(0);
  const exported = recordsOf(readFileSync(scratch.path("plain.spine")));
  expect(exported.includes("DB_PASS=[redacted]")).toBe(true);
  expect(VALUES.filter((value) => exported.includes(value))).toEqual([]);
});

test("the same holds through a wrapped server, for the summary and for what is written", async () => {
  const scratch = new Scratch();
  const folder = scratch.mkdir("files");
  const path = `${folder}/settings`;
  const { call, close } = await connectTo(scratch, wrap("files", filesystem(folder)));
  await call("write_file", { path, content: FILE });
  await call("edit_file", {
    path,
    edits: [{ oldText: "db:\n  password: fifthvalue", newText: "db:\n  password: fifthvalue" }],
  });
  await call("edit_file", { path, edits: [{ oldText: `gone\n${FILE}`, newText: "" }] });
  await call("read_media_file", { path });
  await call("read_multiple_files", { paths: [path] });
  for (let count = 0; count < 6; count++) expect(textOf(await call("read_text_file", { path }))).toBe(FILE);
  await close();
  for (const value of [...VALUES, btoa(FILE).slice(0, 24)]) expect(scratch.filesHolding(value), value).toEqual([]);
});

test("a private key that a dying server prints is not kept", async () => {
  const lines = [
    "-----BEGIN PRIVATE KEY-----",
    `MIIE${RANDOM}`,
    "c2hvcnQgZW5k",
    "-----END PRIVATE KEY-----",
    "bad key",
  ];
  const args = ["-e", "console.error(process.env.LINES.replaceAll('|', '\\n')); process.exit(1)"];
  const scratch = new Scratch({ mcpServers: { s: { ...silentServer, args, env: { LINES: "${LINES}" } } } });
  const { error } = await callFromCli(scratch, "s__any", {}, { env: { LINES: lines.join("|") } });
  expect(error.message).toContain("bad key");
  for (const line of lines.slice(1, 3)) expect(scratch.filesHolding(line)).toEqual([]);
});

test("keys under names that do not say so go into the vault, from the command line and from Settings", async () => {
  const scratch = new Scratch();
  const keys = [1, 2, 3].map((digit) => `${digit}f3a9c1e7b5d2468ace013579bdf8642`);
  const env = [`TMDB_API=${keys[0]}`, `WEATHER_APPID=${keys[1]}`, `SENTRY_DSN=https://${keys[2]}@o1.example.com/42`];
  const { command, args } = leakyServer();
  await spine(scratch, ["add", "s", ...env.flatMap((pair) => ["--env", pair]), "--", command, ...args]);
  keys.push(`sk-proj-${RANDOM}`, `sk-proj-old${RANDOM}`);
  const llm = `// It was ${keys[4]}\n"llm": { "url": "http://127.0.0.1:9/v1", "key": "${keys[3]}" },`;
  const saved = await callFromCli(scratch, "config_replace", { text: configOf(scratch).replace("{", `{${llm}`) });
  expect(saved.text).toContain(
    '// It was ${secret:comment-api_key}\n"llm": { "url": "http://127.0.0.1:9/v1", "key": "${secret:',
  );

  const { call } = await connect(scratch);
  for (const key of keys) {
    expect(textOf(await call("s__echo", { token: key }))).not.toContain(key);
    expect(scratch.filesHolding(key)).toEqual([]);
  }
  expect((await callFromCli(scratch, "config_replace", { text: saved.text })).text).toBe(saved.text);
});

test("such a key is hidden in results also when it was pasted into the file", async () => {
  const key = "0f3a9c1e7b5d2468ace013579bdf8642";
  const scratch = new Scratch({ mcpServers: { s: leakyServer({ TMDB_API: key }) } });
  expect(textOf(await callFromCli(scratch, "s__echo", { token: key }))).not.toContain(key);
});

test("what a fallback with a stricter history says stays off the disk", async () => {
  const scratch = new Scratch();
  const tools = [toolNamed("read", { annotations: { readOnlyHint: true } })];
  const result = { content: [{ type: "text", text: "private-answer ".repeat(5000) }] };
  const spare = plainServer(scratch, "b", { tools, result });
  const broken = plainServer(scratch, "a", { tools, needsFile: scratch.path("missing") });
  scratch.configure({ mcpServers: { a: { ...broken, fallback: "b" }, b: { ...spare, history: "names" } } });
  const { call, data, close } = await connect(scratch);
  const read = { name: "a__read", arguments: { query: "private-question" } };
  const answers = [
    await call(read.name, read.arguments),
    await call("tool_batch", { calls: [read] }),
    await call("workflow_run", { steps: [{ tool: read.name }] }),
  ];
  for (const answer of answers) expect(textOf(answer)).toContain("private-answer");
  expect(JSON.stringify(await data("session_summary"))).toContain("a__read");
  await close();
  for (const text of ["private-answer", "private-question"])
    expect(scratch.filesHolding(text).filter((file) => !file.endsWith(".json"))).toEqual([]);
});
