import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { callFromCli, spine } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";
import { createToken, serve } from "../support/serve.ts";
import { press, sees, signIn, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { open, dashboard } = useBrowser();

async function listen(handler: Parameters<typeof createServer>[1]) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("a link signs in once, leaves the address, lasts through a reload, and ends with signing out", async () => {
  const scratch = new Scratch();
  const { page, link } = await dashboard(scratch);
  await sees(page, "Get started");
  expect(page.url()).not.toContain("code");
  await page.reload();
  await sees(page, "Get started");
  expect(await page.context().cookies()).toEqual([]);
  await sees(await open(link), "wrong, used or out of date");

  await press(page, "Sign out");
  await sees(page, "Sign in to Spine");
  expect((await callFromCli(scratch, "token_list")).tokens).toMatchObject([{ kind: "browser", status: "revoked" }]);
});

test("the form refuses a wrong token, and gives a limited one only its pages until it is revoked", async () => {
  const scratch = new Scratch();
  const token = await createToken(scratch, "ana", "--user", "ana", "--scope", "read");
  const page = await open((await serve(scratch)).url);
  await signIn(page, "spine_wrong");
  await sees(page, "does not know the token");
  await signIn(page, ` ${token} `);
  await sees(page, "ana · read");
  const pages = await page.getByRole("navigation").getByRole("link").allTextContents();
  expect(pages).toEqual(["Overview", "Sessions", "Servers", "Tools", "Workflows", "Memory", "Cases"]);
  for (const name of pages) {
    await visit(page, name.toLowerCase());
    expect(await page.getByRole("alert").allTextContents(), name).toEqual([]);
  }
  await spine(scratch, ["token", "revoke", "ana"]);
  await sees(page, "has been revoked");
});

test("under a path prefix it keeps no admin token, and catches up after the hub has restarted", async () => {
  const scratch = new Scratch();
  const token = await createToken(scratch, "admin", "--scope", "admin");
  const hub = await serve(scratch);
  const proxy = await listen((incoming, outgoing) => {
    const { url = "", method, headers } = incoming;
    if (!url.startsWith("/t/acme/")) return void outgoing.writeHead(404).end();
    const onward = request(hub.url + url.slice("/t/acme".length), { method, headers, agent: false }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  const page = await open(`${proxy}/t/acme/#/memory`);
  await signIn(page, token);
  await sees(page, "Nothing remembered yet");
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(token);

  await hub.stop();
  await sees(page, "Spine cannot be reached");
  await callFromCli(scratch, "memory_persist", { content: "Saved while the hub was away" });
  await serve(scratch, { port: hub.port });
  await sees(page, "Saved while the hub was away");
});

test("another origin can neither frame the page, read from the hub, nor act on it, even with a token", async () => {
  const scratch = new Scratch();
  const token = await createToken(scratch, "admin", "--scope", "admin");
  const { url } = await serve(scratch, { flags: ["--no-auth"] });
  const other = await open(
    await listen((_request, response) =>
      response.setHeader("Content-Type", "text/html").end(`<iframe src="${url}/"></iframe>`),
    ),
  );
  const outcomes = await other.evaluate(
    async ([hub, bearer]) => {
      const body = JSON.stringify({ content: "planted" });
      const attempts = [
        fetch(`${hub}/api/me`),
        fetch(`${hub}/api/tools/memory_persist`, {
          method: "POST",
          body,
          headers: { Authorization: `Bearer ${bearer}` },
        }),
        fetch(`${hub}/assets/main.js`, { mode: "no-cors" }),
      ];
      await fetch(`${hub}/api/tools/memory_persist`, { method: "POST", body, mode: "no-cors" }).catch(() => undefined);
      return (await Promise.allSettled(attempts)).map(({ status }) => status);
    },
    [url, token],
  );
  expect(outcomes).toEqual(["rejected", "rejected", "rejected"]);
  expect((await callFromCli(scratch, "memory_list")).memories).toEqual([]);
  await expect.poll(() => other.faults.join()).toContain("frame-ancestors");
  other.faults.length = 0;
  await sees(await open(url), "owner · admin");
});
