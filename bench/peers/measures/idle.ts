import { setTimeout as delay } from "node:timers/promises";
import { BIN, rawClient, residentMb } from "../../harness.ts";
import { sse, streamable2025 } from "../clients.ts";
import { benchHome, start } from "../products.ts";
import { row } from "../table.ts";

const IDLE_MS = 30_000;

/** A Spine's first run on a home also compiles its code, and saves that for the runs that follow. */
async function usedHome() {
  const home = benchHome();
  const [stdio, server] = [await rawClient([BIN, "mcp"], home.env), await start("spine", home)];
  for (const request of [stdio.request, await streamable2025(server.url, home.token)])
    await request("tools/call", { name: "e__echo", arguments: { text: "first" } });
  await Promise.all([stdio.close(), server.stop()]);
  return home;
}

/** Each has one client, which has listed the tools and made one call. */
export async function idle() {
  const home = await usedHome();
  const running = {};
  for (const [name, { env }] of Object.entries({ stdio: home, "first stdio": benchHome() })) {
    const client = await rawClient([BIN, "mcp"], env);
    running[name] = { ...client, stop: client.close };
  }
  for (const name of ["spine", "first spine", "mcp-proxy", "supergateway", "mcp-hub"]) {
    const itsHome = name === "first spine" ? benchHome() : home;
    const server = await start(name.replace("first ", ""), itsHome);
    await delay(1500);
    running[name] = {
      ...server,
      request: await (name === "mcp-hub" ? sse("/mcp") : streamable2025)(server.url, itsHome.token),
    };
  }
  for (const [name, { request }] of Object.entries(running)) {
    await request("tools/list");
    const tool = /stdio|spine|hub/.test(name) ? "e__echo" : "echo";
    const reply = JSON.stringify(await request("tools/call", { name: tool, arguments: { text: "still here" } }));
    if (!reply.includes("still here")) throw new Error(`${name}: ${reply}`);
  }
  await delay(IDLE_MS);
  const {
    stdio: mcp,
    "first stdio": first,
    spine: serve,
    "first spine": firstServe,
    ...peers
  } = Object.fromEntries(Object.entries(running).map(([name, { pid }]) => [name, residentMb(pid)]));
  await Promise.all(Object.values(running).map(({ stop }) => stop()));
  const [peer] = Object.entries(peers).sort((a, b) => a[1] - b[1]);
  return [
    row({ measure: "Idle memory, `spine mcp`", unit: "MB", spine: mcp, peer, atMost: 1 }),
    row({ measure: "The same, in its first run on a home", unit: "MB", spine: first, peer, atMost: 1 }),
    row({ measure: "Idle memory, `spine serve`", unit: "MB", spine: serve, peer, atMost: 1 }),
    row({ measure: "The same, in its first run on a home", unit: "MB", spine: firstServe, peer, atMost: 1 }),
  ];
}
