import { findBrowser, isWsl } from "./browser.ts";
import type { Relay } from "./relay.ts";

/** The code is in the fragment, which a browser sends to nobody. */
export const signInLink = (base: string, page: string, code: string): string =>
  `${base}/#/${page}?code=${encodeURIComponent(code)}`;

/** Sends the browser to a link that signs in. Absent when no browser could be started. */
export async function openSignedIn(
  env: NodeJS.ProcessEnv,
  link: () => Promise<string>,
): Promise<Omit<Relay, "url"> | undefined> {
  const launch = findBrowser(env);
  if (!launch) return undefined;
  const relay =
    process.platform === "linux" && !isWsl(env) ? await (await import("./relay.ts")).openRelay(link) : undefined;
  if (await launch(relay?.url ?? (await link())))
    return relay ?? { visited: Promise.resolve(true), close: () => undefined };
  relay?.close();
  return undefined;
}
