import { onTestFinished } from "vitest";
import type { Scratch } from "../../support/scratch.ts";
import { findProgram } from "./chromium.ts";

export const findFirefox = () => findProgram(["firefox-esr", "firefox"], process.env.SPINE_FIREFOX);

/**
 * A page in an ordinary Firefox, which Playwright cannot drive and Puppeteer can, by WebDriver BiDi. The browser looks up
 * no name, so it reaches only the test's own servers.
 */
export async function firefoxPage({ env }: Scratch) {
  const { launch } = await import("puppeteer-core");
  const browser = await launch({
    browser: "firefox",
    executablePath: findFirefox(),
    env,
    acceptInsecureCerts: true,
    extraPrefsFirefox: { "network.dns.disabled": true },
  });
  onTestFinished(() => browser.close());
  return browser.newPage();
}
