import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { isAlive } from "../../support/upstreams.ts";
import { program } from "./clients/client.ts";
import type { Workstation } from "./workstation.ts";

/** A client as a person runs it, in a tmux server of the test's own. */
export class Terminal {
  constructor(
    private readonly station: Workstation,
    [name, ...args]: string[],
  ) {
    this.#tmux("new-session", "-d", "-x", "100", "-y", "40", "-c", station.project, program(name), ...args);
    const pid = Number(this.#tmux("display-message", "-p", "#{pane_pid}"));
    // A client that is only hung up on goes on writing to its HOME, which is about to be removed. tmux ends with it.
    onTestFinished(async () => {
      if (isAlive(pid)) process.kill(-pid, "SIGKILL");
      while (isAlive(pid)) await setTimeout(50);
    });
  }

  get screen() {
    return this.#tmux("capture-pane", "-p");
  }

  async shows(text: RegExp) {
    await expect.poll(() => this.screen, { timeout: 90_000, interval: 250 }).toMatch(text);
  }

  /** Clients ignore a key that comes just after a dialog opens, and take quick keys for a paste. */
  async press(...keys: string[]) {
    for (const key of keys) {
      await setTimeout(1500);
      this.#tmux("send-keys", key);
    }
  }

  async say(text: string) {
    this.#tmux("send-keys", "-l", text);
    await this.shows(new RegExp(text));
    await this.press("Enter");
  }

  #tmux(...args: string[]) {
    const { scratch } = this.station;
    const options = { env: { ...scratch.env, LANG: "C.UTF-8" }, encoding: "utf8" } as const;
    return execFileSync("tmux", ["-S", scratch.path("tmux"), "-f", "/dev/null", ...args], options);
  }
}
