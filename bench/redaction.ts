// What redaction costs, by the number of secrets and the size of a result: `npm run build && npx tsx bench/redaction.ts`.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Redactor } from "../src/core/redaction/redactor.ts";
import { openHub } from "../src/hosts/node/local-hub.ts";
import { excerpt } from "../src/pipeline/excerpt.ts";
import { BIN, percentile, rawClient, scratchHome, timed } from "./harness.ts";

const COUNTS = [0, 10, 100, 1000];
const newSecret = (): string => `sk-live-${randomBytes(30).toString("base64url")}`;
const MB = 1_000_000;

function medianMs(runs: number, work: () => unknown): number {
  const times = Array.from({ length: runs }, () => {
    const started = performance.now();
    work();
    return performance.now() - started;
  });
  return Number(times.sort((a, b) => a - b)[runs >> 1]?.toPrecision(2));
}

/** As it would arrive from a server: flat, and freshly parsed. */
function result(sample: string, size: number): unknown {
  const text = sample.repeat(Math.ceil(size / sample.length)).slice(0, size);
  return JSON.parse(JSON.stringify({ content: [{ type: "text", text }] }));
}

const prose = readFileSync(new URL("../docs/reference/calls.md", import.meta.url), "utf8");
const inputs = {
  "1 KB": result(prose, 1000),
  "1 MB": result(prose, MB),
  "10 MB": result(prose, 10 * MB),
  "1 MB image": { content: [{ type: "image", data: randomBytes(0.75 * MB).toString("base64") }] },
  "1 MB near misses": result("sk-live-0 ", MB),
};

const rows = COUNTS.map((count) => {
  const redactor = new Redactor();
  const learn = medianMs(1, () => {
    for (let made = 0; made < count; made++) redactor.learn(newSecret());
  });
  const scans = Object.entries(inputs).map(([name, input]) => [name, medianMs(21, () => redactor.known(input))]);
  const history = medianMs(501, () => excerpt(inputs["10 MB"], redactor));
  return { secrets: count, learn, ...Object.fromEntries(scans), "history of 10 MB": history };
});
console.log("Median milliseconds");
console.table(rows);

/** A `spine mcp` in front of an echo server, with this many secrets in its vault. */
async function gateway(secrets: number) {
  const { env, configure } = scratchHome();
  configure({ mcpServers: { e: { command: process.execPath, args: [join(import.meta.dirname, "echo-server.mjs")] } } });
  const local = openHub({ env });
  for (let made = 0; made < secrets; made++) await local.hub.vault.set(`key-${made}`, newSecret());
  await local.close();
  return { secrets, client: await rawClient([BIN, "mcp"], env), times: [] as number[] };
}

// The gateways take turns, so that whatever else the machine does falls on all alike.
const gateways = await Promise.all(COUNTS.map(gateway));
for (let round = 0; round < 2000; round++) {
  for (const { client, times } of gateways)
    times.push(await timed(() => client.call("e__echo", { text: prose.slice(0, 1000) })));
}
console.log("Median milliseconds for a 1 KB call through `spine mcp`");
console.table(gateways.map(({ secrets, times }) => ({ secrets, call: Number(percentile(times, 0.5).toPrecision(2)) })));
await Promise.all(gateways.map(({ client }) => client.close()));
