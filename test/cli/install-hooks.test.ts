import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { ClaudeChat } from "../support/chats.ts";
import { BIN, callFromCli, spine } from "../support/cli.ts";
import { dataOf, filesUnder, machine, put, textOf } from "../support/client-files.ts";
import { Scratch } from "../support/scratch.ts";

test("install sets each client's hooks in its own form, completes an earlier set, and uninstall takes them out", async () => {
  const { scratch, run, claudeSettings } = machine();
  const file = (name: string) => join(scratch.userHome, name);
  for (const folder of [".claude", ".codex", ".gemini", ".cursor", ".config/Code/User", ".config/opencode"])
    mkdirSync(file(folder), { recursive: true });
  put(file(".codex/hooks.json"), { hooks: { SessionStart: [{ hooks: [{ type: "command", command: "date" }] }] } });
  const before = filesUnder(scratch.userHome);

  expect(await run("install --yes")).toContain("Type /hooks there");

  const hook = (client: string, timeout = 5) => ({
    type: "command",
    command: expect.stringContaining(` hook UserPromptSubmit --client ${client}`),
    timeout,
  });
  expect(dataOf(file(".codex/hooks.json")).hooks.UserPromptSubmit).toEqual([{ hooks: [hook("codex")] }]);
  expect(dataOf(file(".gemini/settings.json")).hooks.BeforeAgent).toEqual([{ hooks: [hook("gemini", 5000)] }]);
  expect(dataOf(file(".cursor/hooks.json"))).toMatchObject({
    version: 1,
    hooks: { beforeSubmitPrompt: [hook("cursor")] },
  });
  expect(dataOf(file(".copilot/hooks/spine.json")).hooks.UserPromptSubmit).toEqual([hook("vscode")]);
  expect(textOf(file(".config/opencode/plugins/spine.js"))).toContain('"hook","--client","opencode"');
  expect(await run("install")).toContain("Nothing to change");

  const settings = dataOf(claudeSettings);
  put(claudeSettings, { ...settings, hooks: { ...settings.hooks, UserPromptSubmit: undefined, Stop: undefined } });
  await run("install --yes");
  expect(dataOf(claudeSettings)).toEqual(settings);

  await run("uninstall --yes");
  expect(filesUnder(scratch.userHome)).toEqual(before);
});

test("chats are read after --chats, and not after --yes or an uninstall", async () => {
  const { scratch, run, config } = machine();
  const cwd = scratch.repository("shop");
  new ClaudeChat(scratch, { cwd }).user("Where is the zeppelin moored?").save();
  const briefing = async () =>
    (await spine(scratch, ["hook", "SessionStart"], { input: JSON.stringify({ session_id: "new", cwd }) })).stdout;

  expect(await run("install claude-code --yes")).toContain("Your chats are not read");
  await run("install claude-code --chats --dry-run");
  expect(await briefing()).toBe("");
  expect(scratch.filesHolding("zeppelin")).toEqual([]);

  expect(await run("install claude-code --yes --chats")).toMatch(/reach another client's model.*Took in 1 turn/s);
  expect((await callFromCli(scratch, "conversation_list", {}, { cwd })).conversations).toHaveLength(1);
  expect(await briefing()).toContain("zeppelin");

  await run("uninstall --yes");
  expect(dataOf(config).conversations).toBeUndefined();
});

/** Runs `install` on a terminal that util-linux's `script` makes, and presses a key at each question. */
async function installOnTerminal(scratch: Scratch, ...keys: string[]) {
  const command = `stty cols 300 rows 50; "${process.execPath}" "${BIN}" install claude-code --hooks`;
  const child = spawn("script", ["-qec", command, "/dev/null"], { cwd: scratch.folder, env: scratch.env });
  let [shown, asked] = ["", 0];
  child.stdout.on("data", (chunk) => {
    shown += chunk;
    // A question hides the cursor as it opens.
    if (shown.split("\x1b[?25l").length - 1 > asked) child.stdin.write(keys[asked++] ?? "\x03");
  });
  const [code] = await once(child, "close");
  return { code, shown };
}

test.runIf(process.platform === "linux").each([
  { answer: "yes", keys: ["y", "\r"], code: 0, read: true },
  { answer: "Enter", keys: ["\r", "\r"], code: 0, read: false },
  { answer: "yes, and no to the whole change", keys: ["y", "n"], code: 0, read: false },
  { answer: "Ctrl-C", keys: ["\x03"], code: 130, read: false },
])("on a terminal, install asks about chats: $answer", async ({ keys, code, read }) => {
  const { scratch } = machine();
  new ClaudeChat(scratch, { cwd: scratch.repository("shop") }).user("Where is the zeppelin moored?").save();
  mkdirSync(scratch.home, { recursive: true });
  const shown = expect.stringMatching(/reach another client's model.*Read your chats\?/s);
  expect(await installOnTerminal(scratch, ...keys)).toEqual({ code, shown });
  expect(scratch.filesHolding("zeppelin").length > 0).toBe(read);
});

test("a prompt goes to a shared hub only with SPINE_SEND_PROMPTS", async () => {
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.setHeader("content-type", "application/json").end('{"context":"Recalled"}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const scratch = new Scratch();
  const ask = (more = {}) =>
    spine(scratch, ["hook", "UserPromptSubmit"], {
      input: JSON.stringify({ session_id: "one", prompt: "Where is the zeppelin?" }),
      env: { SPINE_URL: `http://127.0.0.1:${server.address().port}`, SPINE_TOKEN: "dummy", ...more },
    });
  expect([(await ask()).stdout, bodies]).toEqual(["", []]);
  await ask({ SPINE_SEND_PROMPTS: "on" });
  expect(bodies.join()).toContain("zeppelin");
});
