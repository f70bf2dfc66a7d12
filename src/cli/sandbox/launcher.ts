// The program that runs one server in a sandbox. Each server has its own, since the library keeps one set of rules for
// a process. It passes the server's lines on, asks the hub about each connection, and reports what was refused.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { SpineError, toSpineError } from "../../core/errors.ts";
import { LAUNCH_VARIABLE, SANDBOX_METHODS, type SandboxLaunch } from "../../core/host/sandbox.ts";
import { LIMITS } from "../../core/limits.ts";
import { idAtEdges, readLines } from "../../hosts/node/process/json-lines.ts";
import { onTermination } from "../../hosts/node/process/lifetime.ts";
import { cleanUp, makePlaceholders, onReplaced, release } from "../../hosts/node/projects/placeholders.ts";
import { realPath } from "../../hosts/node/projects/project.ts";
import { findPrograms } from "../clients/paths.ts";
import { confine } from "./confine.ts";
import { BOOTSTRAP, prepareEnvironment } from "./environment.ts";
import { HubLink } from "./hub-link.ts";
import { cacheFor, packageVariables, registriesOf } from "./packages.ts";
import { sandboxProblem, setupFailure } from "./requirements.ts";
import { fileRules } from "./rules.ts";

// The server's last lines may still be in the pipes, which a grandchild can hold open for ever.
const DRAIN_MS = 100;
const STDERR_LINE_BYTES = 64 * 1024;
const REFUSED_WRITE = /EROFS|[Rr]ead-only file system/;
const REPORT_MS = 100;

const hub = new HubLink();
let serverHasSpoken = false;
/** Resolves when all of the server's lines so far have gone to the hub, in their order. */
let passedOn = Promise.resolve();

const printError = (line: string): unknown => process.stderr.write(`${line}\n`);

function exit(code: number): void {
  void passedOn.then(() => process.stdout.write("", () => process.exit(code)));
}

function fail(error: unknown): void {
  const { message, hint } = toSpineError(error);
  hub.notify(SANDBOX_METHODS.failed, { message, hint });
  exit(1);
}

function made(...parts: string[]): string {
  mkdirSync(join(...parts), { recursive: true, mode: 0o700 });
  return realPath(join(...parts));
}

function requireProgram({ command, env }: SandboxLaunch): void {
  if (findPrograms(command.includes("/") ? resolve(command) : command, { ...process.env, ...env }).length > 0) return;
  const hint = 'Install it, or give its full path as "command".';
  throw new SpineError("not_configured", `The program "${command}" was not found.`, { hint });
}

function relay([program = "", ...args]: string[]): void {
  const server = spawn(program, args);
  hub.forwardTo(server.stdin.on("error", () => undefined));
  readLines(server.stdout, LIMITS.messageBytes, {
    line(line) {
      serverHasSpoken ||= line.includes('"jsonrpc"');
      // The library reports a refused write after the server has met it, and the hub must hear of it before the reply.
      const reported = REFUSED_WRITE.test(line) && setTimeout(REPORT_MS).then(() => setImmediate());
      passedOn = Promise.all([passedOn, reported]).then(() => hub.write(line));
    },
    tooLong: (head, tail) => hub.notify(SANDBOX_METHODS.oversized, { id: idAtEdges(head, tail) }),
  });
  readLines(server.stderr, STDERR_LINE_BYTES, {
    line(line) {
      const failure = !serverHasSpoken && setupFailure(line);
      if (failure) fail(failure);
      else printError(line);
    },
    tooLong: () => printError("(a very long line)"),
  });
  server.on("error", fail).on("close", (code) => exit(code ?? 1));
  server.on("exit", (code) => setTimeout(DRAIN_MS, code ?? 1).then(exit));
  process.prependListener("exit", () => server.kill("SIGKILL"));
}

async function main(): Promise<void> {
  const launch: SandboxLaunch = JSON.parse(process.env[LAUNCH_VARIABLE] ?? "");
  const unsupported = sandboxProblem(process.env);
  if (unsupported) throw unsupported;
  requireProgram(launch);
  const cwd = process.cwd();
  const runs = made(launch.home, "sandboxes", "running");
  cleanUp(runs);
  const run = made(runs, String(process.pid));
  const cache = cacheFor(launch, made(launch.home, "sandboxes", "caches"));
  const temporary = made(run, "tmp");
  // The path of a socket must be short, and that of the home may not be.
  const sockets = realPath(mkdtempSync(join(tmpdir(), "spine-")));
  makePlaceholders(run, sockets, []);
  process.on("exit", () => release(run));
  onTermination((code) => process.exit(code));
  for (const pipe of [process.stdout, process.stderr]) pipe.on("error", () => process.exit(1));

  const rules = fileRules(launch, cwd, [cache, temporary]);
  rules.readable.push(sockets);
  for (const target of rules.withheld) hub.notify(SANDBOX_METHODS.refused, { kind: "read", target });
  for (const path of rules.writable.filter((one) => !existsSync(one)))
    printError(`${path} does not exist, so the sandbox cannot let the server write there.`);
  prepareEnvironment(launch, cwd, rules.writable, { ...packageVariables(launch, cache, temporary), TMPDIR: temporary });
  process.env.TMPDIR = sockets;
  if (process.platform === "linux") {
    makePlaceholders(run, sockets, rules.guarded);
    onReplaced(rules.guarded, (path) => {
      printError(`${path} was replaced, so the server must start again for its sandbox to guard that.`);
      process.exit(1);
    });
    // The library would fill its working folder with placeholders for a shell's files.
    process.chdir(sockets);
  }
  const registries = registriesOf(launch);
  const command = await confine(BOOTSTRAP, rules, {
    mayConnect: async (host, port) =>
      (!serverHasSpoken && registries.includes(`${host}:${port}`)) || hub.mayConnect(host, port),
    refused: (refusal) => hub.notify(SANDBOX_METHODS.refused, refusal),
  });
  relay(command);
}

main().catch(fail);
