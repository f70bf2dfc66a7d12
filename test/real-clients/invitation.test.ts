import { exec } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { delimiter, dirname } from "node:path";
import { promisify } from "node:util";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { press, sees, useBrowser } from "../browser/support/pages.ts";
import { callFromCli } from "../support/cli.ts";
import { certificate, httpsStandIn } from "../support/https.ts";
import { identityProvider } from "../support/identity-provider.ts";
import { Scratch } from "../support/scratch.ts";
import { serve } from "../support/serve.ts";
import { claudeCode } from "./support/clients/claude-code.ts";
import { editJson, program } from "./support/clients/client.ts";
import { codex } from "./support/clients/codex.ts";
import { gemini } from "./support/clients/gemini.ts";
import { opencode } from "./support/clients/opencode.ts";
import { Workstation } from "./support/workstation.ts";

const { open } = useBrowser();
const SERVER = "spine-team";

function inTerminal({ project, scratch }: Workstation, command: string, env: object = {}) {
  const PATH = [dirname(program("claude")), scratch.env.PATH].join(delimiter);
  return promisify(exec)(command, { cwd: project, env: { ...scratch.env, PATH, ...env }, timeout: 120_000 });
}

async function textsToCopy(page: Page, client: string) {
  await press(page, client);
  await sees(page, "Waiting for it to connect");
  return page.locator(".copyable code").allTextContents();
}

async function remembersOnHub(station: Workstation, page: Page, client: string) {
  station.client.allow(station, SERVER);
  await station.chat([SERVER, "memory_persist", { content: `Saved from ${client}` }]);
  await sees(page, `${client} is connected.`);
  await page.getByRole("link", { name: "Memory" }).click();
  await sees(page, `Saved from ${client}`);
}

const addToCodex = (station: Workstation, text: string) =>
  appendFileSync(station.file(codex.settings[0]), `\n${text}\n`);
const addToOpencode = (station: Workstation, text: string) =>
  editJson(station.file(opencode.settings[0]), (config) => Object.assign(config, JSON.parse(text)));

test.each([
  ["Claude Code", claudeCode, inTerminal],
  ["Gemini CLI", gemini, inTerminal],
  ["Codex", codex, addToCodex],
  ["opencode", opencode, addToOpencode],
])("an invitation ends with %s connected", async (name, client, follow) => {
  const scratch = new Scratch();
  const hub = await serve(scratch);
  const { code } = await callFromCli(scratch, "user_add", { name: "ana" });
  const page = await open(`${hub.url}/invite#${code}`);
  await press(page, "Accept");
  const station = await Workstation.open(client, () => ({}));
  await follow(station, (await textsToCopy(page, name))[0]);
  await remembersOnHub(station, page, name);
});

/** A proxy that leads every host to one loopback port, so that the hub reaches nothing else. */
async function proxyTo(port: number) {
  const server = createServer().on("connect", (_request, socket) => {
    socket.on("error", () => undefined).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(port, "127.0.0.1").on("error", () => undefined)).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A member's Connect page, on a hub with single sign-on whose every request for a document reaches a stand-in. */
async function signedInBySso(settingsOfServe: object) {
  const scratch = new Scratch();
  const trusted = certificate(scratch, "claude.ai");
  const redirect_uris = ["http://localhost/callback", "http://127.0.0.1/callback"];
  const site = await httpsStandIn(trusted, ({ url }) =>
    Response.json({ client_id: url, client_name: "Claude Code", redirect_uris }),
  );
  const hub = await serve(scratch, { env: { ...trusted.env, HTTPS_PROXY: await proxyTo(site.port) } });
  const { settings } = await identityProvider(hub.url, { ana: { email: "ana@acme.example", email_verified: true } });
  const sso = { ...settings, name: "Acme", allow: { domains: ["acme.example"] } };
  scratch.configure({ sso, serve: settingsOfServe });
  const page = await open(hub.url);
  await press(page, "Sign in with Acme");
  await page.getByLabel("Account").fill("ana");
  await page.keyboard.press("Enter");
  return page;
}

const BY_DOCUMENT = { settings: { clientDocumentHosts: ["claude.ai"] }, shown: "claude.ai gives it that name" };
const REGISTERED = { settings: { clientDocuments: false }, shown: "The app chose that name itself" };

test.each([
  ["Claude Code", claudeCode, BY_DOCUMENT, inTerminal],
  ["Codex", codex, REGISTERED, undefined],
  ["opencode", opencode, REGISTERED, addToOpencode],
])("%s connects by single sign-on", async (name, client, { settings, shown }, add) => {
  const page = await signedInBySso(settings);
  const station = await Workstation.open(client, () => ({}));
  const texts = await textsToCopy(page, name);
  await add?.(station, texts[0]);
  const [BROWSER, opened] = [station.file("browser"), station.file("opened")];
  writeFileSync(BROWSER, `#!/bin/sh\necho "$1" > "${opened}"\n`, { mode: 0o755 });
  // Claude Code signs in only on a terminal.
  const loggingIn = inTerminal(station, `script -qec '${texts.at(-1)}' /dev/null`, { BROWSER });
  await expect.poll(() => readFileSync(opened, "utf8"), { timeout: 60_000 }).toContain("/oauth/authorize");
  const tab = await page.context().newPage();
  await tab.goto(readFileSync(opened, "utf8"));
  await sees(tab, shown);
  await press(tab, "Allow, and sign in with Acme");
  await loggingIn;
  await remembersOnHub(station, page, name);
});
