import { createHash } from "node:crypto";
import {
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Home } from "../../hosts/node/home.ts";
import { SECOND } from "../../lib/clock.ts";
import type { Build, Program } from "./program.ts";

/** How long a hub may take to listen. Fifty clients that start at once leave it little of the CPU. */
export const START_MS = 30 * SECOND;

/** What the home says of its hub. Until the hub listens, there is no `address`, and `pid` is that of whoever starts it. */
export interface HubRegistration {
  pid: number;
  at: number;
  address?: string;
  key?: string;
  build?: Build;
  /** It runs under `spine serve` or a service, and so starts its successor itself. */
  foreground?: boolean;
  /** The program that such a hub is asked to give way to. */
  successor?: Program;
  /** It serves the dashboard, and its successor must too. */
  dashboard?: boolean;
}

export interface NumberedRegistration extends HubRegistration {
  generation: number;
}

/**
 * A hub serves only processes that see the same files and process ids. So a copy of the home, a container and another
 * machine that mounts the home each have a hub of their own.
 */
function placeOf(home: Home): string {
  const place = [realpathSync.native(home.folder), homedir(), process.getuid?.()];
  if (process.platform === "linux") {
    place.push(readFileSync("/proc/sys/kernel/random/boot_id", "utf8"));
    place.push(readlinkSync("/proc/self/ns/pid"), readlinkSync("/proc/self/ns/mnt"));
  }
  return createHash("sha256").update(place.join("\n")).digest("hex").slice(0, 12);
}

/**
 * Chooses the one hub of a home. Each hub has a numbered registration, and the highest number is the hub. Only one process can
 * create the next number, so no lock is needed that a killed process could leave behind.
 */
export class HubRegistry {
  readonly folder: string;
  readonly #prefix: string;

  constructor(readonly home: Home) {
    this.folder = home.serving;
    this.#prefix = `hub-${placeOf(home)}.`;
  }

  fileOf(generation: number): string {
    return join(this.folder, this.#prefix + generation);
  }

  newest(): NumberedRegistration | undefined {
    const [generation] = this.#generations();
    if (generation === undefined) return undefined;
    try {
      return { ...JSON.parse(readFileSync(this.fileOf(generation), "utf8")), generation };
    } catch {
      // A hub that took its successor's claim for a removal would end without waiting for its calls.
      if ((this.#generations()[0] ?? 0) > generation) return this.newest();
      // It has just been removed, or a power cut emptied it. Either way no hub stands behind it.
      return { pid: 0, at: 0, generation };
    }
  }

  /** Creates the registration that follows `previous` and gives its number, unless another process was quicker. */
  claim(previous: NumberedRegistration | undefined, registration: Partial<HubRegistration> = {}): number | undefined {
    const generation = (previous?.generation ?? 0) + 1;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    try {
      this.#write(generation, { pid: process.pid, dashboard: previous?.dashboard, ...registration }, linkSync);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EEXIST") return undefined;
      throw error;
    }
    const [highest, ...older] = this.#generations();
    // A slow process may create a number that has been and gone.
    for (const outdated of older) this.remove(outdated);
    return highest === generation ? generation : undefined;
  }

  update(generation: number, registration: Omit<HubRegistration, "at">): void {
    this.#write(generation, registration, renameSync);
  }

  remove(generation: number): void {
    rmSync(this.fileOf(generation), { force: true });
  }

  /** No reader meets half a registration, since it is written under another name first. */
  #write(
    generation: number,
    registration: Omit<HubRegistration, "at">,
    publish: (from: string, to: string) => void,
  ): void {
    const draft = join(this.folder, `hub-draft-${process.pid}`);
    try {
      writeFileSync(draft, JSON.stringify({ ...registration, at: Date.now() }), { mode: 0o600 });
      publish(draft, this.fileOf(generation));
    } finally {
      rmSync(draft, { force: true });
    }
  }

  /** The highest comes first. */
  #generations(): number[] {
    try {
      return readdirSync(this.folder)
        .flatMap((name) => (name.startsWith(this.#prefix) ? Number(name.slice(this.#prefix.length)) : []))
        .sort((a, b) => b - a);
    } catch {
      // No hub has run here yet, or the home has been removed.
      return [];
    }
  }
}
