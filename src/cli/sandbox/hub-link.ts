import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { SANDBOX_METHODS } from "../../core/host/sandbox.ts";
import { readLines } from "../../hosts/node/process/json-lines.ts";
import { MINUTE } from "../../lib/clock.ts";
import { stringifyExact } from "../../lib/json/exact-json.ts";

/** A person may be reading a form. A hub that has ended never answers. */
const ANSWER_MS = 5 * MINUTE;
const OWN_ID = /^\{"jsonrpc":"2\.0","id":"(spine-sandbox-[\w-]+)"/;

/** The launcher's stdin and stdout, which carry its own messages between the server's. */
export class HubLink {
  readonly #awaited = new Map<string, (allowed: boolean) => void>();

  write(line: string): void {
    process.stdout.write(`${line}\n`);
  }

  notify(method: string, params: object): void {
    this.write(stringifyExact({ jsonrpc: "2.0", method, params }));
  }

  mayConnect(host: string, port: number): Promise<boolean> {
    // The server must not guess the id, or it could get an answer for this host by asking about another.
    const id = `spine-sandbox-${randomUUID()}`;
    this.write(JSON.stringify({ jsonrpc: "2.0", id, method: SANDBOX_METHODS.connect, params: { host, port } }));
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.#awaited.get(id)?.(false), ANSWER_MS);
      this.#awaited.set(id, (allowed) => {
        clearTimeout(timer);
        this.#awaited.delete(id);
        resolve(allowed);
      });
    });
  }

  /** Passes on all that the hub sends, apart from the answers to the launcher's own questions. */
  forwardTo(server: Writable): void {
    readLines(process.stdin, Number.POSITIVE_INFINITY, {
      line: (line) => {
        const id = OWN_ID.exec(line)?.[1];
        if (id) this.#awaited.get(id)?.(JSON.parse(line).result?.allowed === true);
        else server.write(`${line}\n`);
      },
      tooLong: () => undefined,
    });
    process.stdin.on("end", () => server.end());
  }
}
