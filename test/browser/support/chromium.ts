import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** The first of these names on the PATH, unless a path is `given`. */
export function findProgram(names: string[], given: string | undefined) {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return (given ? [given] : onPath).find((path) => existsSync(path));
}

export const findChromium = () => findProgram(NAMES, process.env.SPINE_CHROMIUM);

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath: findChromium(),
    args: ["gpu", "quic", "background-networking", "component-update", "sync"].map((what) => `--disable-${what}`),
  });
}
