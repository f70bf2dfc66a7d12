// Loaded into each Node process of a Linux sandbox, whose only way out is a proxy. Node's `fetch` and most of its
// database drivers ignore `HTTPS_PROXY`, so each connection is led to a port inside that tunnels it through that proxy.
import { type AddressInfo, createServer, type Server, Socket, type TcpSocketConnectOpts } from "node:net";

const proxy = URL.parse(process.env.HTTP_PROXY ?? "");
const connect = Socket.prototype.connect as (this: Socket, ...args: unknown[]) => Socket;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

const dial = (options: TcpSocketConnectOpts): Socket => connect.call(new Socket({ allowHalfOpen: true }), options);

function join(near: Socket, far: Socket): void {
  near.on("close", () => far.destroy());
  far.unref().on("error", () => near.destroy());
  near.pipe(far).pipe(near);
}

function tunnel(via: URL, near: Socket, target: string, failed: (error: Error) => void): void {
  const far = dial({ host: "127.0.0.1", port: Number(via.port) }).on("error", failed);
  const login = btoa(`${decodeURIComponent(via.username)}:${via.password}`);
  far.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\nProxy-Authorization: Basic ${login}\r\n\r\n`);
  far.once("data", (reply: Buffer) => {
    const status = reply.toString("latin1", 9, 12);
    if (status !== "200") {
      const why = status === "403" ? "Spine's sandbox does not allow" : "The sandbox's proxy could not reach";
      far.destroy(
        Object.assign(new Error(`${why} ${target}.`), { code: status === "403" ? "EACCES" : "ECONNREFUSED" }),
      );
      return;
    }
    // A database may greet its client in the same packet.
    near.write(reply.subarray(reply.indexOf("\r\n\r\n") + 4));
    join(near, far.off("error", failed));
  });
}

/** Listens for the one connection of `socket`. With no host to look up, the port is known at once. */
function relayFor(via: URL, socket: Socket, host: string, port: number): Server {
  const relay = createServer({ allowHalfOpen: true }, (near) => {
    relay.close();
    near.unref().on("error", () => undefined);
    const target = `${host.includes(":") ? `[${host}]` : host}:${port}`;
    const outside = (): void =>
      tunnel(via, near, target, (error) => {
        socket.destroy(error);
        near.destroy();
      });
    if (!LOOPBACK.test(host)) return outside();
    // The server may be calling a part of itself.
    const own = dial({ host, port }).once("error", outside);
    own.once("connect", () => join(near, own.off("error", outside)));
  });
  socket.once("close", () => relay.close());
  return relay.listen({ port: 0, exclusive: true }).unref();
}

Socket.prototype.connect = function (this: Socket, ...given: unknown[]): Socket {
  // `net.connect` passes its arguments as one list.
  const args = Array.isArray(given[0]) ? given[0] : given;
  const [first, second] = args;
  const options = typeof first === "object" ? first : { port: first, host: typeof second === "string" ? second : "" };
  const port = Number(options?.port);
  const host = options?.host || "localhost";
  if (!proxy || !port || options.path || (LOOPBACK.test(host) && port === Number(proxy.port)))
    return connect.apply(this, given);
  const address = relayFor(proxy, this, host, port).address() as AddressInfo;
  const callback = args.filter((arg) => typeof arg === "function");
  return connect.call(this, { ...options, host: "127.0.0.1", port: address.port }, ...callback);
};
