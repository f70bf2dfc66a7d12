import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { expect, onTestFinished } from "vitest";
import { certificate } from "./https.ts";

import type { Scratch } from "./scratch.ts";
import { serve } from "./serve.ts";

export const hasNginx = !spawnSync("nginx", ["-v"]).error;

export const PASS_SOCKETS =
  'proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";';

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

const accepts = (port: number) => {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => Boolean(socket.destroy()),
    () => false,
  );
};

/** A real nginx on loopback with this `server` block, stopped when the test ends. */
export async function startNginx(scratch: Scratch, port: number, server: string) {
  const folder = scratch.mkdir(`nginx-${port}`);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    `${folder}/nginx.conf`,
    `daemon off; master_process off; pid nginx.pid; events {}\nhttp { access_log off; ${temporary.join(" ")}\n${server}\n}`,
  );
  const child = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  let printed = "";
  child.stderr.on("data", (chunk) => {
    printed += chunk;
  });
  const exited = once(child, "exit");
  onTestFinished(async () => void (child.kill("SIGKILL") && (await exited)));
  await expect.poll(async () => (await accepts(port)) || printed).toBe(true);
}

/** `spine serve` behind nginx with TLS. Apart from `directives`, nginx has its defaults. */
export async function serveBehindNginx(scratch: Scratch, config: object = {}, directives = "") {
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  const { keyFile, certFile, tls, env } = certificate(scratch);
  scratch.configure({ ...config, serve: { publicUrl: url } });
  const hub = await serve(scratch);
  await startNginx(
    scratch,
    port,
    `server { listen 127.0.0.1:${port} ssl; ssl_certificate ${certFile}; ssl_certificate_key ${keyFile};
      location / { proxy_pass ${hub.url}; ${directives} } }`,
  );
  return { hub, url, ca: tls.cert, trust: env };
}
