import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { dataOf, machine, put, textOf } from "../support/client-files.ts";
import { connect } from "../support/clients.ts";
import { notesServer } from "../support/dashboard.ts";
import { npmRegistry } from "../support/npm-registry.ts";
import { protectedServer } from "../support/oauth-issuer.ts";
import { Scratch } from "../support/scratch.ts";
import { checkBothThemes, press, sees, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { open, dashboard } = useBrowser();

const configOf = (scratch: Scratch) => textOf(`${scratch.home}/config.json`);
const lineOf = ({ command, args }) => [command, ...args].map((word) => `"${word}"`).join(" ");

async function choose(page: Page, tool: string, action: string) {
  const choices = page.getByRole("group", { name: `Calls of ${tool}` });
  await choices.getByRole("button", { name: action }).click();
  await choices.getByRole("button", { name: action, pressed: true }).waitFor();
}

test("a mistyped package is mended in place and fetched by npx, with its key in the vault", async () => {
  const scratch = new Scratch("// mine\n{}");
  const registry = await npmRegistry(scratch, "notes-server");
  const [, script] = notesServer(scratch).args;
  const { page } = await dashboard(scratch);
  await visit(page, "servers");
  await press(page, "Add server");
  await press(page, "Command");
  await page.getByLabel("Name").fill("notes");
  await page.getByLabel("Command").fill(`npx -y notes-sever "${script}"`);
  await page.getByLabel("Variables").fill('export API_KEY="sample-81c7d2e94f"');
  await press(page, "Add and start");
  await sees(page, "but it did not answer.");
  await sees(page, /404 Not Found/);

  await page.getByLabel("Command").fill(`npx -y notes-server "${script}"`);
  await press(page, "Save and test");
  await sees(page, "notes answers, with 2 tools.");
  expect(registry.asked).toContain("/notes-server/-/notes-server-1.0.0.tgz");
  expect(configOf(scratch)).toMatch(/\/\/ mine.*"notes-server".*\$\{secret:notes-API_KEY\}.*ask_writes/s);
  expect((await callFromCli(scratch, "notes__read")).content).toEqual([{ type: "text", text: "done" }]);

  await press(page, "Disable");
  await page.getByRole("button", { name: "Enable" }).waitFor();
  await visit(page, "secrets");
  await press(page, "notes-API_KEY");
  await press(page, "Show value");
  await page.getByText("sample-81c7d2e94f", { exact: true }).waitFor();
});

test("a tool's switch and rule hold for a client, and an edit of a changed entry is a conflict", async () => {
  const scratch = new Scratch();
  const notes = notesServer(scratch);
  scratch.configure({ mcpServers: { notes }, policy: { "notes__*": "ask_writes" } });
  const { page } = await dashboard(scratch);
  const { data, call } = await connect(scratch);
  await visit(page, "servers/notes");
  await press(page, "Test");
  await choose(page, "write", "Allow");
  expect((await call("notes__write")).isError).toBeFalsy();
  await choose(page, "read", "Ask");
  expect((await data("notes__read")).error.type).toBe("approval_required");
  await choose(page, "read", "Deny");
  expect((await data("notes__read")).error.type).toBe("denied");
  await page.getByLabel("Use write").click();
  await sees(page, "1 of 2 on");
  expect((await data("notes__write")).error.message).toContain("is disabled");
  await page.evaluate(axe.source);
  await checkBothThemes(page, "a server's page");
  await page.getByLabel("Use write").click();
  await sees(page, "2 of 2 on");

  await page.getByLabel("Variables").fill("MINE=1");
  scratch.configure({ mcpServers: { notes: { ...notes, env: { THEIRS: "1" } } } });
  await sees(page, "changed elsewhere");
  await press(page, "Save and test");
  await sees(page, "Nothing was saved");
  expect(await page.getByLabel("Variables").inputValue()).toBe("MINE=1");
  expect(configOf(scratch)).toContain("THEIRS");
  await press(page, "Load it, and drop my edits");
  await expect.poll(() => page.getByLabel("Variables").inputValue()).toBe("THEIRS=1");
});

test("a key typed over its reference replaces the secret, and the server starts with it", async () => {
  const scratch = new Scratch();
  const { command, args } = notesServer(scratch);
  const seen = scratch.path("seen");
  const noting = put(scratch.path("note.cjs"), `fs = require("fs"); fs.writeFileSync("${seen}", process.env.API_KEY)`);
  const notes = { command, args: ["--require", noting, ...args], env: { API_KEY: "sample-81c7d2e94f" } };
  await callFromCli(scratch, "server_add", { name: "notes", entry: JSON.stringify(notes) });
  const { page } = await dashboard(scratch);
  await visit(page, "servers/notes");
  await press(page, "Test");
  await sees(page, "notes answers, with 2 tools.");
  await page.getByLabel("Variables").fill("API_KEY=sample-5b0e7a13c6");
  await press(page, "Save and test");
  await sees(page, "notes-API_KEY has a value already, which will be lost for good.");
  await press(page, "Cancel");
  expect(textOf(seen)).toBe("sample-81c7d2e94f");
  await press(page, "Save and test");
  await press(page, "Replace");
  await expect.poll(() => page.getByLabel("Variables").inputValue()).toBe("API_KEY=${secret:notes-API_KEY}");
  expect(textOf(seen)).toBe("sample-5b0e7a13c6");
  expect((await callFromCli(scratch, "secret_list")).secrets).toMatchObject([{ name: "notes-API_KEY" }]);
});

test("VS Code's settings are pasted, and asked for their key, and a name in use is said by its field", async () => {
  const scratch = new Scratch();
  const notes = { type: "stdio", ...notesServer(scratch), env: { WHO: "${input:who}" } };
  const inputs = [{ id: "who", type: "promptString", description: "Your notes key", password: true }];
  const { page } = await dashboard(scratch);
  await visit(page, "servers");
  await press(page, "Add server");
  await page.getByLabel("Entry").fill(JSON.stringify({ mcp: { inputs, servers: { notes } } }));
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await press(page, "Add server");
  await press(page, "Add and start");
  await page.getByLabel("Your notes key").fill("plain words here");
  await press(page, "Add and start");
  await sees(page, "healthy");
  expect(JSON.parse(configOf(scratch)).mcpServers.notes.env).toEqual({ WHO: "${secret:notes-who}" });
  expect(scratch.filesHolding("plain words here")).toEqual([]);

  await page.goBack();
  await press(page, "Add server");
  await press(page, "Command");
  await page.getByLabel("Name").fill("  ");
  await press(page, "Add and start");
  expect(await page.getByRole("alert").allTextContents()).toEqual(["Fill this in.", "Fill this in."]);
  await page.getByLabel("Name").fill("notes");
  await page.getByLabel("Command").fill(lineOf(notes));
  await press(page, "Add and start");
  await page.locator(".field", { hasText: /^Name/ }).getByText('There is a server "notes" already.').waitFor();
});

test("a server that needs a login is signed in to, by this browser only, and then removed", async () => {
  const mail = await protectedServer();
  const scratch = new Scratch();
  const { page } = await dashboard(scratch);
  const { call, data } = await connect(scratch);
  await visit(page, "servers");
  await press(page, "Add server");
  await page.getByLabel("Entry").fill(JSON.stringify({ mail: { url: mail.url } }));
  await press(page, "Add and start");
  await sees(page, "It needs you to sign in.");
  await press(page, "Sign in to mail");
  const link = page.getByRole("link", { name: /^Continue at 127/ });
  await sees(await open((await link.getAttribute("href")) as string), "You can close this tab");
  expect((await data("mail__send")).error.hint).toContain('dashboard_open, page "servers"');
  expect(mail.issued).toEqual([]);

  await link.click();
  await sees(page, "Signed in to mail.");
  await page.bringToFront();
  await sees(page, "healthy");
  expect((await data("mail__send")).error.type).toBe("approval_required");
  await choose(page, "send", "Allow");
  expect(JSON.stringify((await call("mail__send")).content)).toContain("sent with [redacted by spine-");

  await press(page, "Sign out of mail");
  await press(page, "Sign out");
  await sees(page, "Signed out of mail.");
  expect(mail.refresh.size).toBe(0);
  await press(page, "Remove mail");
  await press(page, "Remove");
  await sees(page, "No servers yet");
});

test("a client is connected as `spine install` would, and disconnected to the byte", async () => {
  const { scratch, cursor, run } = machine();
  delete scratch.env.SPINE_HUB;
  scratch.configure({ mcpServers: { notes: notesServer(scratch) } });
  const before = textOf(
    put(cursor, { mcpServers: { own: { ...notesServer(scratch), env: { API_KEY: "sample-81c7d2e94f" } } } }),
  );
  const { page } = await dashboard(scratch);
  await page.evaluate(axe.source);
  await visit(page, "clients");
  await press(page, "Connect Cursor");
  await sees(page, "Hooks in");
  await checkBothThemes(page, "connecting a client");
  expect(textOf(cursor)).toBe(before);
  await press(page, "Connect");
  await sees(page, "Cursor is connected.");
  expect(Object.keys(dataOf(cursor).mcpServers)).toEqual(["own", "spine"]);
  expect(await run("install cursor --yes")).toContain("Nothing to change.");

  await visit(page, "secrets");
  await sees(page, /Used by (the server own|a server in a client's own file)/);
  await visit(page, "servers/notes");
  await page.getByRole("row", { name: "Cursor Through Spine" }).waitFor();
  const { client } = await connect(scratch, {
    server: dataOf(cursor).mcpServers.own,
    env: dataOf(cursor).mcpServers.own.env,
  });
  await client.listTools();
  await visit(page, "servers");
  await page.getByRole("link", { name: "own" }).click();
  await page.getByRole("row", { name: "Cursor Its own entry, wrapped by Spine" }).waitFor();
  await choose(page, "write", "Deny");
  await expect.poll(async () => (await client.listTools()).tools.map(({ name }) => name)).toEqual(["read"]);
  await client.close();

  await visit(page, "clients");
  await press(page, "Disconnect Cursor");
  await sees(page, "Unwrap");
  await press(page, "Disconnect");
  await sees(page, "Cursor is disconnected.");
  expect(textOf(cursor)).toBe(before);
});
