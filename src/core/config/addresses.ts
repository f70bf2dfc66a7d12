import type { Config } from "./schema.ts";

/** An address as people write it in a config: with or without its scheme, a port or a closing slash. */
export function addressOf(written: string | undefined): URL | undefined {
  const text = written?.includes("://") ? written.trim() : `https://${written?.trim() ?? ""}`;
  return URL.canParse(text) ? new URL(text) : undefined;
}

// A browser extension's origin has no `origin` of its own as a URL.
export const originOf = (url: URL | undefined): string | undefined => url && `${url.protocol}//${url.host}`;

/** Where others reach the hub, if the config says. */
export const publicOrigin = ({ publicUrl }: Config["serve"]): string | undefined => originOf(addressOf(publicUrl));
