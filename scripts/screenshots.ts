// Photographs every page of the dashboard: light and dark, wide and narrow, empty and with 100,000 made-up calls.
// `npx tsx scripts/screenshots.ts FOLDER` after a build. FOLDER/readme.png is docs/dashboard.png.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { scratchHome } from "../bench/harness.ts";
import { PAGES } from "../src/core/dashboard-pages.ts";
import { launchChromium } from "../test/browser/support/chromium.ts";
import { fillSampleHome } from "../test/browser/support/sample-home.ts";
import { startUi, visit } from "../test/browser/support/serving.ts";

const SCREENS = { wide: { width: 1280, height: 800, columns: 3 }, narrow: { width: 375, height: 860, columns: 5 } };

const [folder, only = ""] = process.argv.slice(2);
if (!folder) throw new Error("Name a folder for the pictures, and optionally a pattern for the sheets to make.");
mkdirSync(folder, { recursive: true });
const browser = await launchChromium();

async function contactSheet(name: string, files: string[], columns: number) {
  const sheet = await browser.newPage({ viewport: { width: 2400, height: 100 } });
  const images = files.map((file) => `<img width="100%" src="data:image/png;base64,${readFileSync(file, "base64")}">`);
  const style = `display:grid;grid-template-columns:repeat(${columns},1fr);gap:8px;background:#888`;
  await sheet.setContent(`<body style="${style}">${images.join("")}`);
  await sheet.screenshot({ path: join(folder, `sheet-${name}.png`), fullPage: true });
  await sheet.close();
}

async function photograph(page: Page, state: string, routes: string[]) {
  for (const [screen, { columns, ...viewport }] of Object.entries(SCREENS)) {
    for (const colorScheme of ["light", "dark"] as const) {
      const name = `${state}-${screen}-${colorScheme}`;
      if (!name.match(only)) continue;
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      const files: string[] = [];
      for (const route of routes) {
        await visit(page, route);
        files.push(join(folder, `${name}-${route.replace(/s\/.*/, "")}.png`));
        await page.screenshot({ path: files.at(-1) });
      }
      for (let first = 0; first < files.length; first += 9)
        await contactSheet(`${name}-${first / 9 + 1}`, files.slice(first, first + 9), columns);
    }
  }
}

/** Starts the sample's servers, and answers its request, so that the overview is that of a hub at work. */
async function photographForReadme(page: Page) {
  await page.setViewportSize({ width: 1280, height: 760 });
  await page.emulateMedia({ colorScheme: "light" });
  for (const tool of ["docs__search", "files__read_file"]) {
    await visit(page, `tools/${tool}`);
    await page.getByRole("button", { name: "Run" }).click();
    await page.getByText("Outcome").waitFor();
  }
  await visit(page, "approvals");
  await page.getByRole("button", { name: "Allow once" }).click();
  await page.getByText("Nothing is waiting").waitFor();
  await page.reload();
  await visit(page, "overview");
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(folder, "readme.png") });
}

for (const state of ["empty", "full"]) {
  // Spine reads no chat from inside its own home.
  const env = { ...scratchHome().env, HOME: scratchHome().folder };
  const details = state === "full" ? await fillSampleHome({ ...env, SPINE_KEY_STORE: "file" }, 100_000) : [];
  const ui = await startUi(env);
  try {
    const page = await browser.newPage({ locale: "en-GB" });
    page.on("pageerror", console.error);
    await page.goto(ui.link);
    await photograph(page, state, [...PAGES, ...details]);
    if (state === "full") await photographForReadme(page);
  } finally {
    await ui.stop();
  }
}
await browser.close();
