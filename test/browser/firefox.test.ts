import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PAGES } from "../../src/core/dashboard-pages.ts";
import { callFromCli } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken } from "../support/serve.ts";
import { findFirefox, firefoxPage } from "./support/firefox.ts";
import { hubOnHttps } from "./support/https-hub.ts";
import { fillSampleHome } from "./support/sample-home.ts";

const options = { timeout: 300_000, skip: !findFirefox() && !process.env.SPINE_REQUIRE_BROWSER };

test(
  "in Firefox over https, every page loads and fits a phone, and events, panels and drafts work",
  options,
  async () => {
    const scratch = new Scratch();
    const routes = [...PAGES, ...(await fillSampleHome(scratch.env, 1000))];
    const { publicUrl } = await hubOnHttps(
      scratch,
      JSON.parse(readFileSync(join(scratch.home, "config.json"), "utf8")),
    );
    const page = await firefoxPage(scratch);
    const faults: unknown[] = [];
    page.on("pageerror", (error) => faults.push(error));
    const sees = (text: string) =>
      page.waitForFunction((wanted) => document.body.textContent?.includes(wanted), {}, text);
    const press = (name: string) => page.locator(`::-p-xpath(//button[normalize-space()="${name}"])`).click();
    const visit = async (route: string) => {
      await page.evaluate(async (hash) => {
        location.hash = hash;
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      }, `#/${route}`);
      await page.waitForFunction(() => document.querySelector(".shell h1") && !document.querySelector(".loading"));
    };

    await page.goto(publicUrl);
    await page.locator("form input").fill(await createToken(scratch, "mine", "--scope", "admin"));
    await page.keyboard.press("Enter");
    await sees("Busiest tools");
    await page.setViewport({ width: 360, height: 740 });
    for (const route of routes) {
      await visit(route);
      const seen = await page.evaluate(() => ({
        alerts: [...document.querySelectorAll("[role=alert]")].map(({ textContent }) => textContent),
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
      }));
      expect.soft(seen, route).toEqual({ alerts: [], overflow: 0 });
    }

    await page.setViewport({ width: 1280, height: 800 });
    await visit("memory");
    const { id } = await callFromCli(scratch, "memory_persist", { content: "The boiler is serviced in" });
    await sees("The boiler");
    const edit = () => page.locator(`button[aria-describedby=${id}]`).click();
    await edit();
    await page.locator("dialog textarea").click();
    await page.keyboard.press("End");
    await page.keyboard.type(" May");
    await page.evaluate(() => history.back());
    await page.waitForSelector("dialog", { hidden: true });
    await edit();
    await press("Save");
    await sees("Saved as a new version.");
    expect((await callFromCli(scratch, "memory_get", { id })).versions.at(-1).content).toBe(
      "The boiler is serviced in May",
    );
    expect(faults).toEqual([]);
  },
);
