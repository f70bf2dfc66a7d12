import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { notesServer } from "../support/dashboard.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo, createToken } from "../support/serve.ts";
import { hubOnHttps } from "./support/https-hub.ts";
import { press, sees, signIn, useBrowser } from "./support/pages.ts";

const { open } = useBrowser();

test("a hub on https is signed in to, follows calls, takes an approval, and is signed out of", {
  timeout: 120_000,
}, async () => {
  const scratch = new Scratch();
  const { publicUrl, hub } = await hubOnHttps(scratch, {
    mcpServers: { notes: notesServer(scratch) },
    policy: { "notes__*": "ask_writes" },
  });
  const admin = await createToken(scratch, "mine", "--scope", "admin");
  const { call, data } = await connectTo(hub.url, await createToken(scratch, "laptop"));
  const page = await open(`${publicUrl}/#/approvals`, { ignoreHTTPSErrors: true });
  await signIn(page, admin);
  await sees(page, "Nothing is waiting");

  expect((await data("notes__write", { title: "Groceries" })).error.type).toBe("approval_required");
  await sees(page, "The access token “laptop”");
  await press(page, "Allow once");
  await sees(page, "Nothing is waiting");
  expect((await call("notes__write", { title: "Groceries" })).content).toEqual([{ type: "text", text: "done" }]);

  // Over https the sign-in is the browser's and not the tab's, and it is not the token that was typed.
  const tab = await page.context().newPage();
  await tab.goto(`${publicUrl}/#/sessions?view=calls&show=failed`);
  await sees(tab, "needed approval");
  expect(await tab.evaluate(() => JSON.stringify(localStorage))).not.toContain(admin);
  await press(tab, "Sign out");
  await sees(tab, "Sign in to Spine");
  await page.bringToFront();
  await page.reload();
  await sees(page, "Sign in to Spine");
  const { tokens } = await callFromCli(scratch, "token_list");
  expect(tokens.filter(({ kind }) => kind === "browser")).toMatchObject([{ status: "revoked" }]);
});
