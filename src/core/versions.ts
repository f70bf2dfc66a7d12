// A tool that reads something editable also gives its version, and the tool that edits it takes that version back.

import { sha256 } from "../lib/ids.ts";
import { canonicalJson } from "../lib/json/json.ts";
import { SpineError } from "./errors.ts";

/** The version of what does not exist yet. */
export const NOTHING = "nothing";

/** The version of a JSON value, for what keeps none of its own. */
export const versionOf = (value: unknown): string => sha256(canonicalJson(value)).slice(0, 20);

/**
 * Refuses an edit that began at another version than the present one. An edit that names no version is let through.
 *
 * @example
 * requireVersion("the group", args.version, group && versionOf(group));
 */
export function requireVersion(what: string, began: string | undefined, present: string | undefined): void {
  if (began === undefined || began === (present ?? NOTHING)) return;
  throw new SpineError("conflict", `Nothing was saved, since ${what} has been changed elsewhere.`, {
    hint: "Look at how it is now, and choose which to keep.",
  });
}

/** As `requireVersion`, for what is made and edited by one tool. An edit that began at nothing needs a free name. */
export function requireNamedVersion(kind: string, name: string, began: string | undefined, present?: string): void {
  if (began === NOTHING && present !== undefined) {
    throw new SpineError("conflict", `There is a ${kind} "${name}" already.`, {
      hint: "Use another name.",
      details: { field: "name" },
    });
  }
  requireVersion(`the ${kind}`, began, present);
}
