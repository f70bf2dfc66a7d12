// One suite, word for word, against `spine serve` and against the Worker on local workerd.
import { describe, expect, test } from "vitest";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";
import { casework } from "./contract/casework.ts";
import { gateway } from "./contract/gateway.ts";
import { interfaces } from "./contract/interfaces.ts";
import { outsideServices } from "./contract/outside-services.ts";
import { people } from "./contract/people.ts";
import { tools } from "./contract/tools.ts";
import { asAdmin } from "./support/admin.ts";
import { NODE_24 } from "./support/newer-node.ts";
import { startWorkerd } from "./support/workerd.ts";

async function startNode(node?: string[]) {
  const scratch = new Scratch();
  const token = await createToken(scratch, "admin", "--scope", "admin");
  return { ...(await serve(scratch, { node, env: { SPINE_VAULT_KEY: "5f".repeat(32) } })), token };
}

const HOSTS = {
  node: () => startNode(),
  "node with its own SQLite, as in Claude Desktop on macOS": () => startNode([NODE_24, "--no-addons"]),
  workerd: async () => (await startWorkerd()).create(),
};

/** These cannot succeed over REST alone on every host. */
const NOT_IN_COMMON = {
  client_connect: "Clients are connected only on their own machine, which the browser tests cover.",
  client_disconnect: "Clients are disconnected only on their own machine, which the browser tests cover.",
  secret_rotate_key: "On Cloudflare the key is the operator's.",
  conversation_list: "Conversations are not given to a token.",
  conversation_read: "Conversations are not given to a token.",
  conversation_sync: "Chats are read only on the clients' own machine.",
  login_remove: "A login needs the command line, so remote.test.ts covers it.",
};

describe.each(Object.entries(HOSTS))("%s", (_name, open) => {
  const succeeded = new Set<string>();
  const start = async (config?: object) => {
    const hub = asAdmin(await open(), succeeded);
    if (config) await hub.configure(config);
    return hub;
  };

  for (const part of [interfaces, gateway, tools, casework, outsideServices, people]) part(start);

  test("every built-in tool has succeeded in this suite", async () => {
    const { request, token } = await start();
    const names = (await (await request("/api/tools", token)).json()).tools.map(({ name }) => name);
    expect(names.filter((name) => !succeeded.has(name) && !name.startsWith("workflow__")).sort()).toEqual(
      Object.keys(NOT_IN_COMMON).sort(),
    );
  });
});
