import type { Hub } from "../../../hub.ts";

/** What a sign-in button calls the identity provider, if the hub has one. */
export function ssoName({ services }: Hub): string | undefined {
  const { sso } = services.host.config.current().config;
  return sso && (sso.name ?? "single sign-on");
}
