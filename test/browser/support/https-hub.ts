import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { certificate } from "../../support/https.ts";
import type { Scratch } from "../../support/scratch.ts";
import { serve } from "../../support/serve.ts";

/** A hub behind a proxy that ends TLS, as the docs say to set one up. */
export async function hubOnHttps(scratch: Scratch, config: object) {
  const proxy = createServer(certificate(scratch).tls, (incoming, outgoing) => {
    const { url: path, method, headers } = incoming;
    const passed = request({ host: "127.0.0.1", port: hub.port, path, method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode as number, reply.headers).flushHeaders();
      reply.pipe(outgoing);
    });
    incoming.pipe(passed).on("error", () => outgoing.destroy());
    outgoing.on("close", () => passed.destroy());
  }).listen(0, "127.0.0.1");
  onTestFinished(() => proxy.close().closeAllConnections());
  await once(proxy, "listening");
  const publicUrl = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  scratch.configure({ ...config, serve: { publicUrl } });
  const hub = await serve(scratch);
  return { publicUrl, hub };
}
