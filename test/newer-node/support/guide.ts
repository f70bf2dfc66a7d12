import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { marked } from "marked";
import { expect, inject, onTestFinished, test } from "vitest";
import { type ConnectOptions, connect } from "../../support/clients.ts";
import { ROOT, Scratch } from "../../support/scratch.ts";

const squeeze = (text: string) => text.replace(/\s+/g, " ").trim();

/** What a guide shows must be printed in that order. Lines may be left out, and `…` stands for any text. */
function expectShown(shown: string, printed: string) {
  let rest = squeeze(printed);
  for (const part of shown.split(/…|\n/).map(squeeze)) {
    expect(rest, `The guide shows "${part}", but the commands printed:\n${printed}\n`).toContain(part);
    rest = rest.slice(rest.indexOf(part) + part.length);
  }
}

/** A reader with a new HOME, an empty git repository and the installed tarball, who takes a guide's blocks in turn. */
class Reader {
  readonly scratch = new Scratch();
  readonly project = this.scratch.repository("user/project");
  readonly blocks: { lang: string; text: string }[] = [];
  private readonly standIns = new Map<string, string>();

  constructor(markdown: string) {
    const { prefix, PATH } = inject("installed");
    Object.assign(this.scratch.env, { PATH, npm_config_prefix: prefix });
    // The hub's home is where a guide says it is.
    delete this.scratch.env.SPINE_HOME;
    Object.assign(this.scratch, { home: join(this.scratch.userHome, ".spine") });
    writeFileSync(this.scratch.path("shell-state"), "");
    marked.walkTokens(marked.lexer(markdown), (token) => {
      if (token.type === "code") this.blocks.push({ lang: token.lang, text: token.text });
    });
  }

  /** In all later blocks, replaces what only a real reader has, such as an id, a host name or a package. */
  standIn(written: string, value: string) {
    this.standIns.set(written, value);
  }

  /** Gives the next block, which must hold `words`, for the test to act on. */
  take(words: string) {
    const text = this.blocks.shift()?.text ?? "The guide has no more blocks.";
    expect(text).toContain(words);
    return [...this.standIns].reduce((all, [written, value]) => all.replaceAll(written, () => value), text);
  }

  /** Saves the next block as a file. A relative path starts from the project. */
  save(words: string, path: string) {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${this.take(words)}\n`);
  }

  /** Starts the next block in bash, with the folder and variables that earlier blocks left. It ends with the test. */
  start(words: string, input = "") {
    const script = [
      'set -aeo pipefail; exec 2>&1; source "$0"',
      `trap '{ export -p; printf "cd %q\\n" "$PWD"; } >"$0"' EXIT`,
      this.take(words),
    ].join("\n");
    const options = { cwd: this.project, env: this.scratch.env, detached: true };
    const shell = spawn("bash", ["-c", script, this.scratch.path("shell-state")], options);
    shell.stdin.on("error", () => undefined).end(input);
    let printed = "";
    shell.stdout.setEncoding("utf8").on("data", (chunk) => {
      printed += chunk;
    });
    const ended = once(shell, "close");
    const stop = async () => {
      if (shell.exitCode === null && shell.signalCode === null) process.kill(-(shell.pid as number));
      await ended;
    };
    onTestFinished(stop);
    return { printed: () => printed, ended, stop };
  }

  /** Runs the next block to its end and gives what it printed. A `text` block that follows it is checked against that. */
  async run(words: string, { input = "", code = 0 } = {}) {
    const { printed, ended } = this.start(words, input);
    expect((await ended)[0], printed()).toBe(code);
    if (this.blocks[0]?.lang === "text") this.shows(printed());
    return printed();
  }

  /** As `run`, but on a terminal that util-linux's `script` makes. Each question gets the key that its words map to. */
  async answer(words: string, keys: Record<string, string>) {
    const command = `stty cols 300 rows 50; ${this.take(words)}`;
    const terminal = spawn("script", ["-qec", command, "/dev/null"], { cwd: this.project, env: this.scratch.env });
    onTestFinished(() => void terminal.kill());
    const ended = once(terminal, "close");
    let screen = "";
    terminal.stdout.setEncoding("utf8").on("data", (chunk) => {
      screen += chunk;
    });
    for (const [question, key] of Object.entries(keys)) {
      await expect.poll(() => screen, { timeout: 60_000 }).toContain(question);
      terminal.stdin.write(key);
    }
    expect((await ended)[0], screen).toBe(0);
    if (this.blocks[0]?.lang === "text") this.shows(stripVTControlCharacters(screen));
  }

  /** Checks the next block against what a server printed or a client was told. */
  shows(printed: string) {
    expectShown(this.take(""), printed);
  }

  /** Stands in for the reader's assistant: a real MCP client on the installed `spine mcp`, in the project. */
  assistant(options: ConnectOptions = {}) {
    return connect(this.scratch, { server: { command: "spine", args: ["mcp"] }, cwd: this.project, ...options });
  }
}

/** Tests `docs/guides/NAME.md`, and fails unless `follow` has used every block in it. */
export function followGuide(name: string, follow: (reader: Reader) => Promise<void>) {
  test(`docs/guides/${name}.md can be followed from the packed tarball`, { timeout: 300_000 }, async () => {
    const reader = new Reader(readFileSync(join(ROOT, `docs/guides/${name}.md`), "utf8"));
    await follow(reader);
    expect(reader.blocks).toEqual([]);
  });
}
