import { chmodSync, existsSync, rmSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { SpineError } from "../../core/errors.ts";
import { writeAtomically } from "../../hosts/node/files/files.ts";
import { type Home, locateHome, prepareHome } from "../../hosts/node/home.ts";
import { SECOND } from "../../lib/clock.ts";
import { sha256 } from "../../lib/ids.ts";
import { launcherFor } from "../clients/launcher.ts";
import { namedHome } from "../clients/spine-entry.ts";
import { print, warn } from "../output.ts";
import { requireLocal } from "../remote-mode.ts";
import {
  attempt,
  RESTART_AFTER_SECONDS,
  run,
  type Service,
  STOP_WITHIN_SECONDS,
  type Supervisor,
  xmlText,
} from "./supervisor.ts";
import { taskScheduler } from "./task-scheduler.ts";

const string = (text: string): string => `<string>${xmlText(text)}</string>`;

function propertyList(label: string, log: string, { launcher, args, env }: Service): string {
  const variables = Object.entries(env).map(([name, value]) => `<key>${name}</key>${string(value)}`);
  // launchd throttles the CPU and the disk of a job that is not "Interactive", and people wait for this one.
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>
    ${[...launcher, ...args].map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variables.join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>${STOP_WITHIN_SECONDS}</integer>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
}

function launchd(name: string, log: string): Supervisor {
  const label = `local.${name}`;
  const domain = `gui/${userInfo().uid}`;
  const target = `${domain}/${label}`;
  const file = join(homedir(), "Library", "LaunchAgents", `${label}.plist`);
  const isLoaded = (): boolean => attempt("launchctl", "print", target) === undefined;
  const remove = async (): Promise<void> => {
    if (!isLoaded()) return;
    // It may return, even with an error, while the job is still ending, and until then the label cannot be loaded again.
    attempt("launchctl", "bootout", target);
    const deadline = Date.now() + (STOP_WITHIN_SECONDS + 5) * SECOND;
    while (isLoaded()) {
      if (Date.now() > deadline) return run("launchctl", "bootout", target);
      await delay(200);
    }
  };
  return {
    title: `the launchd agent ${label}`,
    files: { [file]: (service) => propertyList(label, log, service) },
    async start() {
      await remove();
      run("launchctl", "enable", target);
      run("launchctl", "bootstrap", domain, file);
    },
    remove,
    notes: [`Its log: ${log}`],
  };
}

/** systemd.syntax(7) takes JSON's escapes, and systemd.unit(5) gives `%` a meaning. */
const quoted = (text: string): string => JSON.stringify(text).replaceAll("%", "%%");

function unit({ launcher, args, env }: Service): string {
  // systemd refuses a program whose own path holds a quote or a backslash, but not such an argument.
  const words = ["/bin/sh", "-c", 'exec "$@"', "spine", ...launcher, ...args];
  const variables = Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`);
  return `# Written by \`spine service install\`, which replaces it. Keep changes of your own in a drop-in file.
[Unit]
Description=Spine hub

[Service]
ExecStart=${words.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ")}
${variables.join("\n")}
SyslogIdentifier=spine
Restart=on-failure
RestartSec=${RESTART_AFTER_SECONDS}
# The hub alone is told to stop, so that its servers can finish the calls in flight.
KillMode=mixed
TimeoutStopSec=${STOP_WITHIN_SECONDS}

[Install]
WantedBy=default.target
`;
}

function systemd(name: string): Supervisor {
  const service = `${name}.service`;
  const file = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user", service);
  return {
    title: `the systemd user unit ${service}`,
    files: { [file]: unit },
    async start() {
      // The unit is enabled by its path, since systemd may not have this shell's XDG_CONFIG_HOME. Enabling reloads the units too.
      run("systemctl", "--user", "enable", file);
      run("systemctl", "--user", "restart", service);
    },
    remove: async () => run("systemctl", "--user", "disable", "--now", service),
    notes: [
      `Its log: journalctl --user -u ${service}`,
      "To have it start at boot and go on after you log out, run: loginctl enable-linger",
    ],
  };
}

export interface ServiceFlags {
  serve?: boolean;
  port?: number;
  host?: string;
}

/** What the hub needs of this shell to reach the network and its vault. A service starts with none of it. */
const NEEDED = /^((HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SPINE_(KEY_STORE|HISTORY|VAULT_KEY))$/i;

const isSecret = ([name, value]: [string, string]): boolean =>
  /VAULT_KEY/i.test(name) || (/PROXY/i.test(name) && value.includes("@"));

function supervisorOf(home: Home): Supervisor {
  const { platform } = process;
  // Each home has a service of its own, and on Windows all users share the tasks' names.
  const name = namedHome(home) || platform === "win32" ? `spine-${sha256(home.folder).slice(0, 8)}` : "spine";
  const log = join(home.folder, "service.log");
  if (platform === "win32") return taskScheduler(name, log);
  return platform === "darwin" ? launchd(name, log) : systemd(name);
}

function argumentsFor({ serve, port, host }: ServiceFlags): string[] {
  const options = [...(port === undefined ? [] : ["--port", String(port)]), ...(host ? ["--host", host] : [])];
  return serve || options.length > 0 ? ["serve", ...options] : ["hub", "--service"];
}

const isInstalled = ({ files }: Supervisor): boolean => Object.keys(files).some((path) => existsSync(path));

export function installedService(home: Home): Supervisor | undefined {
  const supervisor = supervisorOf(home);
  return isInstalled(supervisor) ? supervisor : undefined;
}

async function remove(supervisor: Supervisor): Promise<void> {
  await supervisor.remove();
  deleteFiles(supervisor);
}

function deleteFiles({ files }: Supervisor): void {
  for (const path of Object.keys(files)) rmSync(path, { force: true });
}

export async function installService(flags: ServiceFlags): Promise<void> {
  requireLocal("`spine service`");
  const home = locateHome();
  const { words, script } = launcherFor(home);
  if (words.some((word) => /[\\/]_npx[\\/]/.test(word))) {
    throw new SpineError("not_configured", "This Spine is in npx's cache, which npm may clear.", {
      hint: "Install it with `npm install -g` in place of `npx`, and run this again.",
    });
  }
  const needed = (Object.entries(process.env) as [string, string][]).filter(([name]) => NEEDED.test(name));
  const PATH = [...new Set(process.env.PATH?.split(delimiter).filter(isAbsolute))].join(delimiter);
  const env = { SPINE_HOME: home.folder, PATH, ...Object.fromEntries(needed.filter((one) => !isSecret(one))) };
  const service: Service = { launcher: words, args: argumentsFor(flags), env };

  const supervisor = supervisorOf(home);
  const files = Object.entries(supervisor.files).map(([path, make]) => [path, make(service)] as const);
  const isNew = !isInstalled(supervisor);
  prepareHome(home);
  if (script) {
    writeAtomically(script.path, script.text);
    chmodSync(script.path, 0o700);
  }
  for (const [path, content] of files) writeAtomically(path, content);
  await supervisor.start().catch(async (error: unknown) => {
    // launchd would load a file that was left behind at the next login.
    if (isNew) await remove(supervisor).catch(() => deleteFiles(supervisor));
    throw error;
  });
  print(`Installed ${supervisor.title}. It runs \`spine ${service.args.join(" ")}\` now and at each login.`);
  for (const note of supervisor.notes) print(note);
  for (const [name] of needed.filter(isSecret))
    warn(
      `${name} holds a secret, so the service was not given it. docs/reference/service.md says how to do that yourself.`,
    );
}

export async function uninstallService(): Promise<void> {
  requireLocal("`spine service`");
  const home = locateHome();
  const supervisor = installedService(home);
  if (!supervisor) return print(`${home.folder} has no service.`);
  await remove(supervisor);
  print(`Removed ${supervisor.title}.`);
}
