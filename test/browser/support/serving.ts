import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { Page } from "playwright-core";

export const BIN = join(import.meta.dirname, "../../../dist/spine.js");

/** A real `spine ui`, and the link that it prints. */
export async function startUi(env: NodeJS.ProcessEnv) {
  const child = spawn(process.execPath, [BIN, "ui", "--no-browser"], {
    env,
    cwd: env.HOME,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
    await promisify(execFile)(process.execPath, [BIN, "stop"], { env });
  };
  for await (const link of createInterface(child.stdout)) {
    if (link.startsWith("http")) return { link, url: new URL(link).origin, stop, exited };
  }
  throw new Error("spine ui printed no link.");
}

/** Goes to a page of an open dashboard, and waits until it has all its data. */
export async function visit(page: Page, route: string) {
  await page.evaluate(async (hash) => {
    // A dialog that has just closed is still taking its step out of the history.
    while (history.state?.layers?.length > document.querySelectorAll("dialog").length)
      await new Promise((resolve) => setTimeout(resolve, 20));
    if (location.hash === hash) return;
    const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    location.hash = hash;
    await changed;
  }, `#/${route}`);
  await page.locator(".shell h1").waitFor();
  while (await page.locator(".loading, .page-head p:has-text('Still counting')").count()) await page.waitForTimeout(50);
}
