import { addressOf, originOf, publicOrigin } from "../../core/config/addresses.ts";
import type { Config } from "../../core/config/schema.ts";
import { SpineError } from "../../core/errors.ts";
import type { ConfigSource } from "../../core/host/host.ts";
import { clip } from "../../lib/json/json.ts";

const EXPOSED = "Mcp-Session-Id, WWW-Authenticate, Retry-After, Spine-Session, Spine-Call, Spine-Last-Event-Id";

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

interface Rules {
  from: Config["serve"];
  publicOrigin: string | undefined;
  hosts: Set<string | undefined>;
  origins: Set<string | undefined>;
}

/** Keeps web pages from using the hub through a browser, by DNS rebinding or from another origin. */
export class OriginCheck {
  #rules: Rules | undefined;

  constructor(
    private readonly config: ConfigSource,
    private readonly isOwnName: (hostname: string) => boolean,
    /** With no token to ask for, the config must not open the hub to a proxy or another site. */
    private readonly loopbackOnly: boolean,
  ) {}

  /** The origin at which clients reach the hub. */
  base(request: Request): string {
    return this.#current().publicOrigin ?? new URL(request.url).origin;
  }

  /** Throws `denied`, or returns the headers that let an allowed page of another origin read the reply. */
  check(request: Request): Record<string, string> | undefined {
    const { hostname, host } = new URL(request.url);
    const { hosts, origins } = this.#current();
    if (!isLoopback(hostname) && (this.loopbackOnly || !(hosts.has(hostname) || this.isOwnName(hostname)))) {
      throw new SpineError("denied", `This hub does not answer to the name ${clip(hostname, 100)}.`, {
        hint: "Set serve.publicUrl in its config.json, or add the name to serve.allowedHosts.",
      });
    }
    const origin = request.headers.get("origin");
    if (origin === null || origin === `http://${host}` || origin === `https://${host}`) return undefined;
    if (this.loopbackOnly || !origins.has(origin)) {
      throw new SpineError("denied", `Pages from ${clip(origin, 100)} may not use this hub.`, {
        hint: "Add that origin to serve.allowedOrigins in its config.json.",
      });
    }
    return { "Access-Control-Allow-Origin": origin, "Access-Control-Expose-Headers": EXPOSED, Vary: "Origin" };
  }

  #current(): Rules {
    const { serve } = this.config.current().config;
    if (this.#rules?.from !== serve) {
      const addresses = (list: string[]): (URL | undefined)[] => [serve.publicUrl, ...list].map(addressOf);
      this.#rules = {
        from: serve,
        publicOrigin: publicOrigin(serve),
        hosts: new Set(addresses(serve.allowedHosts).map((url) => url?.hostname)),
        origins: new Set(addresses(serve.allowedOrigins).map(originOf)),
      };
    }
    return this.#rules;
  }
}
