import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, type Scratch } from "./scratch.ts";
import { standIn } from "./stand-in.ts";

export const PROBE_SCRIPT = join(ROOT, "test/fixtures/probing-server.mjs");
export const probe = { command: process.execPath, args: [PROBE_SCRIPT] };

export function put(path: string, text = "private") {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

/** All that the model reads of a result, notes included. */
export const told = (result) => result.content.map(({ text }) => text).join("\n");

export const configOf = ({ home }: Scratch) => JSON.parse(readFileSync(join(home, "config.json"), "utf8"));

/** A site on loopback, with its own count of the requests that reached it. */
export async function site() {
  const requests: string[] = [];
  const { origin } = await standIn(({ url }) => {
    requests.push(url);
    return new Response("reached");
  });
  return { url: origin, host: new URL(origin).host, requests };
}
