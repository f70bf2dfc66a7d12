import { SLOW_REPLY_TYPE, type SlowReply } from "../../core/network/through-proxies.ts";
import { type Clock, every, within } from "../../lib/clock.ts";
import { KEEP_ALIVE_MS } from "./event-stream.ts";

const HEADERS = {
  "Content-Type": SLOW_REPLY_TYPE,
  "Cache-Control": "no-store, no-transform",
  "X-Accel-Buffering": "no",
};

/** Gives the reply itself if it is quick. Otherwise blank lines go ahead of it, so that a proxy goes on waiting. */
export async function keptAlive(clock: Clock, reply: Promise<Response>): Promise<Response> {
  const quick = await within(clock, KEEP_ALIVE_MS, reply);
  if (quick) return quick;
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const writer = writable.getWriter();
  // A write fails only when the client has left.
  const write = (text: string): Promise<void> => writer.write(new TextEncoder().encode(text)).catch(() => undefined);
  void write("\n");
  const stop = every(clock, KEEP_ALIVE_MS, () => write("\n"));
  void reply
    .then(async (response) => {
      const whole: SlowReply = { status: response.status, headers: [...response.headers], body: await response.text() };
      await write(JSON.stringify(whole));
    })
    .finally(() => {
      stop();
      return writer.close();
    })
    .catch(() => undefined);
  return new Response(readable, { headers: HEADERS });
}
