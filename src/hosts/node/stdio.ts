import { serveConnection } from "../../interfaces/mcp/connection.ts";
import { releaseMemoryWhenIdle } from "./idle-memory.ts";
import { isRemote } from "./is-remote.ts";
import { stdioCaller } from "./local-caller.ts";
import { onTermination, openHub } from "./local-hub.ts";
import { logConsole, surviveStrayFailures } from "./log.ts";
import { StdioTransport } from "./stdio-transport.ts";

/** `spine mcp`: serves one client on stdin and stdout until it leaves. */
export async function serveOverStdio(): Promise<void> {
  if (isRemote()) return (await import("./bridge/bridge.ts")).bridge(process.env);

  const { hub, host, close } = openHub();
  const { log } = hub.services.host;
  // stdout belongs to the protocol, whatever a library may print.
  logConsole(log);
  const stop = (): void => void close().then(() => process.exit(0));
  const caller = stdioCaller(host.env, host.instance);
  serveConnection(hub, caller, new StdioTransport(), stop);
  surviveStrayFailures(log);
  onTermination(stop);
  releaseMemoryWhenIdle();
  hub.start(caller);
}
