import axe from "axe-core";
import { expect, test } from "vitest";
import { PAGES } from "../../src/core/dashboard-pages.ts";
import { callFromCli } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";
import { checkBothThemes, press, sees, useBrowser } from "./support/pages.ts";
import { fillSampleHome } from "./support/sample-home.ts";
import { visit } from "./support/serving.ts";

const { dashboard } = useBrowser();

/** The button that opens a dialog on some of the pages. */
const DIALOGS = {
  overview: "postgres__query",
  servers: "Add server",
  memory: "Edit",
  users: "Add user",
  tokens: "New token",
  secrets: "github-token",
};

test("every page loads, passes axe in both themes, and fits a phone", { timeout: 300_000 }, async () => {
  const scratch = new Scratch();
  const details = await fillSampleHome(scratch.env, 1000);
  const { page } = await dashboard(scratch);
  await page.evaluate(axe.source);
  const routes = [...PAGES, ...details];
  for (const route of routes) {
    await visit(page, route);
    expect.soft(await page.getByRole("alert").allTextContents(), route).toEqual([]);
    await checkBothThemes(page, route);
    if (!DIALOGS[route]) continue;
    await press(page, DIALOGS[route]);
    await visit(page, route);
    await checkBothThemes(page, `the dialog of ${route}`);
    await page.keyboard.press("Escape");
  }

  await page.setViewportSize({ width: 360, height: 740 });
  for (const route of routes) {
    await visit(page, route);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), route).toBe(360);
  }
  await press(page, "Menu");
  await checkBothThemes(page, "the menu");
  await press(page, "Sign out");
  await sees(page, "Sign in to Spine");
  await checkBothThemes(page, "signing in");
});

test("what the pages' buttons do is seen by another process", { timeout: 300_000 }, async () => {
  const scratch = new Scratch();
  const run = (await fillSampleHome(scratch.env, 1000)).find((route) => route.startsWith("workflows/")) as string;
  const { page } = await dashboard(scratch);

  await visit(page, "servers/docs");
  await press(page, "Accept changes");
  await sees(page, "pinned");
  await press(page, "Restart docs");
  await press(page, "Restart");
  await sees(page, "docs answers");
  expect((await callFromCli(scratch, "pin_list")).servers).toEqual([]);

  await visit(page, "patterns");
  await press(page, "Train now");
  await page.getByRole("cell", { name: "v3" }).waitFor();
  await page.getByRole("button", { name: "Save as workflow" }).first().click();
  await page.getByLabel("Name").fill("learned");
  await press(page, "Save");
  await page.getByRole("heading", { name: "learned" }).waitFor();

  await visit(page, run);
  await press(page, /^Cancel run /);
  await press(page, "Cancel run");
  await sees(page, "cancelled");
  const { workflows, runs } = await callFromCli(scratch, "workflow_status");
  expect([workflows.map(({ name }) => name), runs[0].status]).toEqual([
    expect.arrayContaining(["learned"]),
    "cancelled",
  ]);

  await visit(page, "tokens");
  await press(page, "New token");
  await page.getByLabel("Whom is it for?").selectOption("owner");
  await page.getByLabel("Name").fill("laptop");
  await press(page, "Create");
  await sees(page, /^spine_/);
  await press(page, "Close");
  await press(page, "Revoke ci");
  await press(page, "Revoke");
  await sees(page, "ci is revoked");
  const { tokens } = await callFromCli(scratch, "token_list");
  expect(Object.fromEntries(tokens.map(({ name, status }) => [name, status]))).toMatchObject({
    ci: "revoked",
    laptop: "active",
  });

  await visit(page, "audit");
  await press(page, "Verify the chain");
  await sees(page, "The chain is intact");
});
