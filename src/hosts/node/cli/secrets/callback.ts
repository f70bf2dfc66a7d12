import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, SpineError } from "../../../../core/errors.ts";
import type { SignIn } from "../../../../features/logins/sign-in.ts";

const PATH = "/callback";

interface Callback {
  url: string;
  /** Settles once the issuer has sent the browser back, and the sign-in has been finished. */
  complete(signIn: SignIn): Promise<void>;
  close(): void;
}

/** The loopback address to which the issuer sends the browser back. */
export async function listenForCallback(port = 0): Promise<Callback> {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening").catch((error: unknown) => {
    throw new SpineError("conflict", `Spine cannot listen for the issuer's answer: ${messageOf(error)}`, {
      hint: 'Close the program on that port, or change "oauth.callbackPort" in the entry.',
    });
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: origin + PATH,
    complete: (signIn) =>
      new Promise((resolve) => {
        let answered = false;
        server.on("request", ({ url = "" }, response) => {
          const reply = (status: number, text: string): void => {
            response.writeHead(status, { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" });
            response.end(text);
          };
          const query = new URLSearchParams(url.startsWith(`${PATH}?`) ? url.slice(PATH.length) : "");
          // Any page can send a browser here, so a stray request neither ends nor spoils the sign-in.
          if (answered || query.get("state") !== signIn.state) return reply(400, "Spine is not waiting for this.");
          answered = true;
          const finished = signIn.finish(query);
          const shown = finished.then(
            () => reply(200, "Signed in. You can close this page."),
            () => reply(400, "Signing in failed. The terminal says why."),
          );
          resolve(Promise.all([shown, once(response, "close")]).then(() => finished));
        });
      }),
    close: () => server.close().closeAllConnections(),
  };
}
