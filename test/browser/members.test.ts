import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { serveWithSso } from "../support/identity-provider.ts";
import { beginSdkFlow } from "../support/oauth-client.ts";
import { protectedServer } from "../support/oauth-issuer.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo, serve } from "../support/serve.ts";
import { standIn } from "../support/stand-in.ts";
import { plainServer, textOf, toolNamed } from "../support/upstreams.ts";
import { checkBothThemes, press, sees, signIn, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { open } = useBrowser();

async function invitation(scratch: Scratch, url: string, name = "ana") {
  return `${url}/invite#${(await callFromCli(scratch, "user_add", { name })).code}`;
}

/** Accepts an invitation, and connects a client with the header that the page gives. */
async function join(link: string) {
  const page = await open(link);
  await press(page, "Accept");
  await press(page, "Another client");
  await sees(page, "Waiting for it");
  const [address, header] = await page.locator(".copyable code").allTextContents();
  return { page, connect: () => connectTo(address, header.split(" ").at(-1)) };
}

async function checkLooks(page: Page, where: string) {
  await page.evaluate(axe.source);
  await checkBothThemes(page, where);
  await page.setViewportSize({ width: 360, height: 740 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth), where).toBe(360);
  await page.setViewportSize({ width: 1280, height: 720 });
}

async function signInAtProvider(page: Page, account: string) {
  await page.getByLabel("Account").fill(account);
  await page.keyboard.press("Enter");
}

test("an invitation outlasts previews, works once, and ends with a client that the member can disconnect", async () => {
  const scratch = new Scratch();
  const { url } = await serve(scratch);
  const link = await invitation(scratch, url);
  expect((await fetch(link)).status).toBe(200);
  const scanner = await open(link);
  await sees(scanner, "signed in as ana");
  await checkLooks(scanner, "the invitation");

  const { page, connect } = await join(link);
  expect(page.url()).toBe(`${url}/#/connect`);
  await checkLooks(page, "the steps");
  const { call } = await connect();
  await sees(page, "Another client is connected.");
  await sees(await open(link), "This invitation no longer works");

  await press(page, "Disconnect Another client");
  await press(page, "Disconnect");
  await sees(page, "None yet");
  await expect(call("session_list")).rejects.toThrow();
});

test("a whole link that is pasted into the form signs in", async () => {
  const scratch = new Scratch();
  const { url } = await serve(scratch);
  const { code } = await callFromCli(scratch, "token_sign_in_code");
  const links = { "owner · admin": `${url}/#/memory?code=${code}`, "Which client": await invitation(scratch, url) };
  for (const [shown, link] of Object.entries(links)) {
    const page = await open(url);
    await signIn(page, ` <${link}> `);
    await sees(page, shown);
  }
  const late = await open(url);
  await signIn(late, links["Which client"]);
  await sees(late, "wrong, used or out of date");
});

test("a member has only their own pages, and each does its job", { timeout: 180_000 }, async () => {
  const scratch = new Scratch();
  const mail = await protectedServer();
  const tracker = {
    ...plainServer(scratch, "tracker", { tools: [toolNamed("close")] }),
    env: { KEY: "${user-secret:tracker}" },
  };
  scratch.configure({ mcpServers: { tracker, mail: { url: mail.url } }, policy: { "tracker__*": "ask" } });
  await callFromCli(scratch, "memory_persist", { content: "The owner's private note", scope: "user" });
  await callFromCli(scratch, "secret_set", { name: "payroll", value: "owner-7c1f9e22b4" });
  const { page, connect } = await join(await invitation(scratch, (await serve(scratch)).url));
  const { call, data } = await connect();
  await call("memory_persist", { content: "Ana reviews on Fridays" });

  const pages = await page.getByRole("navigation").getByRole("link").allTextContents();
  expect(pages).toEqual(["Connect", "Approvals", "Servers", "Secrets", "Memory", "Sessions"]);
  for (const name of pages) {
    await visit(page, name.toLowerCase());
    expect(await page.getByRole("alert").allTextContents(), name).toEqual([]);
    expect(await page.locator("main").textContent(), name).not.toMatch(/private note|payroll/);
  }

  await visit(page, "secrets");
  await press(page, "tracker");
  await page.getByLabel("Value").fill("ana-5d0b3a91e7");
  await press(page, "Store");
  await sees(page, "tracker is stored");

  expect((await data("tracker__close")).error.type).toBe("approval_required");
  await page.getByRole("link", { name: "Review" }).click();
  await sees(page, "Allow once");
  await press(page, "Allow once");
  await sees(page, "Nothing is waiting");
  expect(textOf(await call("tracker__close"))).toBe("tracker close");

  await visit(page, "servers");
  await press(page, "Sign in to mail");
  await page.getByRole("link", { name: /^Continue at 127/ }).click();
  await sees(page, "Signed in to mail.");
  await page.bringToFront();
  await page.getByRole("button", { name: "Sign out of mail" }).waitFor();
  expect(textOf(await call("mail__send"))).toContain("sent with");
  expect((await callFromCli(scratch, "mail__send")).error.type).toBe("auth");
  await press(page, "Sign out of mail");
  await page.getByRole("dialog").getByRole("button", { name: "Sign out" }).click();
  await sees(page, "Signed out of mail.");
  expect(mail.refresh.size).toBe(0);

  await visit(page, "servers/tracker");
  await sees(page, "tracker__close");
  expect(await page.getByRole("alert").allTextContents()).toEqual([]);

  await visit(page, "sessions");
  await page.getByRole("table").getByRole("link").first().click();
  await sees(page, "tracker__close");

  await visit(page, "memory");
  await press(page, "Edit");
  await press(page, "Forget this memory");
  await press(page, "Forget");
  await expect.poll(async () => (await data("memory_recall", { query: "Fridays" })).memories).toEqual([]);
});

test("single sign-on leads back to the page that was asked for, and connects a client without a token", async () => {
  const accounts = { ana: { email: "ana@acme.example", email_verified: true }, eve: { email: "eve@acme.example" } };
  const { hub } = await serveWithSso(accounts, { allow: { domains: ["acme.example"] } });
  const stranger = await open(hub.url);
  await sees(stranger, "Sign in with Acme ID");
  await checkLooks(stranger, "signing in");
  await press(stranger, /^Sign in with Acme ID/);
  await signInAtProvider(stranger, "eve");
  await sees(stranger, "may not sign in to this hub");

  const page = await open(`${hub.url}/#/approvals`);
  await press(page, /^Sign in with Acme ID/);
  await signInAtProvider(page, "ana");
  await sees(page, "Nothing is waiting");
  expect(page.url()).toBe(`${hub.url}/#/approvals`);
  await visit(page, "connect");
  await press(page, "Another client");
  await sees(page, "Sign in on the page that it opens");

  const redirect = `${(await standIn(() => new Response("Back in the app"))).origin}/callback`;
  const { kept, finish } = await beginSdkFlow(hub.url, { redirect });
  const tab = await page.context().newPage();
  await tab.goto(String(kept.page));
  await checkLooks(tab, "the consent page");
  await press(tab, /^Allow, and sign in with Acme ID/);
  await sees(tab, "Back in the app");
  await finish(new URL(tab.url()).searchParams);
  await sees(page, "Another client is connected.");
});

test("an invited member links their account, and then signs in without an invitation", async () => {
  const { scratch, hub } = await serveWithSso({ ana: { preferred_username: "a.lee" } }, { allow: { everyone: true } });
  const { page } = await join(await invitation(scratch, hub.url));
  await press(page, /^Link Acme ID/);
  await signInAtProvider(page, "ana");
  await sees(page, "Which client");
  await press(page, "Sign out");
  await press(page, /^Sign in with Acme ID/);
  await page.locator(".account").getByText("ana", { exact: true }).waitFor();
});
