import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { onTestFinished } from "vitest";
import type { Scratch } from "./scratch.ts";

/** A self-signed certificate for 127.0.0.1 and `names`. A process trusts it with `env`. */
export function certificate(scratch: Scratch, ...names: string[]) {
  const [keyFile, certFile] = [scratch.path("tls.key"), scratch.path("tls.crt")];
  const subjects = ["IP:127.0.0.1", ...names.map((name) => `DNS:${name}`)].join();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test".split(" ");
  const files = ["-keyout", keyFile, "-out", certFile];
  execFileSync("openssl", [...request, "-addext", `subjectAltName=${subjects}`, ...files], { stdio: "pipe" });
  const tls = { key: readFileSync(keyFile), cert: readFileSync(certFile) };
  return { keyFile, certFile, tls, env: { NODE_EXTRA_CA_CERTS: certFile } };
}

/** Serves `answer` over https on a loopback port until the test ends. */
export async function httpsStandIn(
  { tls }: ReturnType<typeof certificate>,
  answer: (request: Request) => Response | Promise<Response>,
) {
  const server = createServer(tls, getRequestListener(answer, { overrideGlobalObjects: false })).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const { port } = server.address() as AddressInfo;
  return { port, host: `127.0.0.1:${port}`, origin: `https://127.0.0.1:${port}`, stop };
}
