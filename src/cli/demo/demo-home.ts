import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Client, type RequestOptions } from "@modelcontextprotocol/client";
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { VERSION } from "../../core/version.ts";
import { clip, type JsonObject } from "../../lib/json/json.ts";
import { print } from "../output.ts";

export const program = realpathSync(process.argv[1] ?? "");

export interface Step {
  title: string;
  /** Says what it sees, and throws when that is not what the title promises. */
  run(stage: DemoHome): Promise<void>;
}

export function report(text: string): void {
  print(text.replace(/^/gm, "   "));
}

export function ensure(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(problem);
}

interface Entry {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** A scratch user with a project, and the official client in place of theirs. */
export class DemoHome {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "spine-demo-")));
  /** The sample server's count_stock waits while this file exists. */
  readonly holdFile = join(this.folder, "hold");
  readonly project = join(this.folder, "bookshop");
  readonly user = join(this.folder, "user");
  readonly settings = join(this.user, ".claude.json");
  readonly server = {
    command: process.execPath,
    args: [join(dirname(program), "demo/sample-server.js"), this.holdFile],
  };
  /** What Spine has printed on stderr, which explains a step that fails. */
  log = "";
  /** No program of the demo can find the real user's settings, chats or keychain. */
  readonly #env = {
    ...getDefaultEnvironment(),
    ...Object.fromEntries(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map((name) => [name, this.user])),
    SPINE_CLAUDE_MANAGED_DIR: this.user,
    SPINE_PROJECT: this.project,
    SPINE_KEY_STORE: "file",
    BROWSER: "none",
  };
  #client: Client | undefined;

  constructor() {
    for (const folder of [this.user, this.project]) mkdirSync(folder);
  }

  get client(): Client {
    ensure(this.#client, "No client is connected.");
    return this.#client;
  }

  /** Runs a command of Spine's, and gives what it prints. */
  spine(args: string[], input?: string): Promise<string> {
    report(`$ spine ${args.join(" ")}`);
    return this.quietly(args, input);
  }

  async quietly(args: string[], input = ""): Promise<string> {
    const running = promisify(execFile)(process.execPath, [program, ...args], { cwd: this.project, env: this.#env });
    running.child.stdin?.end(input);
    const { stdout } = await running.catch(({ stdout, stderr }: { stdout: string; stderr: string }) => {
      throw new Error(`spine ${args[0]} failed: ${stdout}${stderr}`);
    });
    return stdout;
  }

  entry(name: string): Entry {
    return JSON.parse(readFileSync(this.settings, "utf8")).mcpServers[name];
  }

  /** Starts an entry of the client's settings, as the client would. */
  async connect(name: string): Promise<void> {
    await this.#client?.close();
    const { env, ...entry } = this.entry(name);
    const transport = new StdioClientTransport({
      ...entry,
      cwd: this.project,
      env: { ...this.#env, ...env },
      stderr: "pipe",
    });
    transport.stderr?.on("data", (chunk) => {
      this.log += chunk;
    });
    this.#client = new Client({ name: "demo", version: VERSION });
    await this.#client.connect(transport);
  }

  async call<Data>(name: string, args: JsonObject, options?: RequestOptions): Promise<Data> {
    report(`> ${name} ${JSON.stringify(args)}`);
    const result = await this.client.callTool({ name, arguments: args }, options);
    ensure(!result.isError, `${name} failed: ${clip(JSON.stringify(result.structuredContent ?? result.content), 500)}`);
    return result.structuredContent as Data;
  }

  async close(): Promise<void> {
    await this.#client?.close();
    await this.quietly(["stop"]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
