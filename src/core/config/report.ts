import type { Cancel } from "../../lib/clock.ts";
import { OWNER } from "../caller.ts";
import { SpineError } from "../errors.ts";
import type { Host } from "../host/host.ts";
import { type ConfigProblem, describeProblem } from "./load.ts";

export const OWNER_MUST_MEND = "The hub's config has a mistake, which its owner must mend.";

/** Only the owner learns what the mistake is, since it may name any path, server or value in the config. */
export function describeProblemTo(user: string, problem: ConfigProblem, location: string): string {
  return user === OWNER ? describeProblem(problem, location) : OWNER_MUST_MEND;
}

/** What a member gets from a server that a mistake in the config keeps from starting. */
export function ownerMustMend(): SpineError {
  return new SpineError("not_configured", OWNER_MUST_MEND, { hint: "Tell the hub's owner." });
}

/** Logs what is wrong with the config, now and after each edit. */
export function reportProblems({ config, log }: Host): Cancel {
  const report = (): void => {
    for (const problem of config.current().problems) log("warn", describeProblem(problem, config.location));
  };
  report();
  return config.onChange(report);
}
