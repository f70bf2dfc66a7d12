import { publicOrigin } from "../../core/config/addresses.ts";
import { refuseOpenHub } from "../../hosts/node/serve/serve.ts";
import type { Hub } from "../../hub.ts";
import { hasTokens } from "../../modules/security/index.ts";
import { runInForeground } from "../hub/run.ts";
import { print } from "../output.ts";
import { isRemote } from "../remote-mode.ts";

/** What `spine serve` prints: its address, and until there is a token, how to connect. */
function startupMessage(hub: Hub, address: string, noAuth: boolean): string {
  const { db, env, config } = hub.services.host;
  const url = publicOrigin(config.current().config.serve) ?? address;
  const aside = isRemote(env) ? "\nThis is this machine's own hub: `spine serve` does not use SPINE_URL." : "";
  const listening = `Spine is listening on ${address}${url === address ? "" : ` for ${url}`}${aside}`;
  if (noAuth) return `${listening}\nNo token is asked for: every program on this machine has admin rights here.`;
  if (hasTokens(db)) return listening;
  // Under `npm start` in a checkout, `spine` is not on the PATH.
  const spine = env.npm_lifecycle_event === "start" ? "node dist/spine.js" : "spine";
  return `${listening}

Every request needs a token. In another terminal, make one:

  TOKEN=$(${spine} token create laptop)

Then connect:

  Claude Code  claude mcp add --transport http spine ${url}/mcp --header "Authorization: Bearer $TOKEN"
  stdio only   SPINE_URL=${url} SPINE_TOKEN=$TOKEN ${spine} mcp
  REST         curl -H "Authorization: Bearer $TOKEN" -d '{}' ${url}/api/tools/services_status
  Dashboard    ${spine} ui
  OAuth        give the client ${url}/mcp, and the token on the page that it opens

For a colleague, make an invitation instead: ${spine} user add NAME
`;
}

export interface ServeFlags {
  host: string;
  port: number;
  auth: boolean;
}

/** `spine serve`: the home's hub, with a port. */
export async function serve({ host, port, auth }: ServeFlags): Promise<void> {
  const options = { host: host.replace(/^\[|\]$/g, ""), port, noAuth: !auth };
  refuseOpenHub(options);
  let banner = "";
  await runInForeground(
    "serve",
    async (hub) => {
      const group = hub.groups.open(process.env, true);
      const url = await hub.port.serve(group, options);
      banner = startupMessage(group.local.hub, url, options.noAuth);
      return ["serve", "--host", host, "--port", new URL(url).port || "80", ...(auth ? [] : ["--no-auth"])];
    },
    () => print(banner),
  );
}
