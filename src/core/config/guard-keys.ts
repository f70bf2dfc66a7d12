import { isObject } from "../../lib/json/json.ts";
import { nearest } from "../../lib/nearest.ts";

/** The settings that hold something back. Where one of them is ignored, a call runs, or data is stored or erased. */
const GUARDS = [
  "policy",
  "projects",
  "disabled",
  "disabledTools",
  "enabledTools",
  "history",
  "pin",
  "sandbox",
  "conversations",
  "excludeClients",
  "retention",
  "sessionDays",
  "patternDays",
  "groupsClaim",
];
const GUARDING_RULE = /^\s*(?:deny|ask(?:[-_ ]?writes)?)\s*$/i;
const OTHER_FORMS: Record<string, string> = {
  policies: "policy",
  pinned: "pin",
  pins: "pin",
  sandboxenabled: "sandbox",
};

function isGuardingRule(value: unknown): boolean {
  return typeof value === "string" && GUARDING_RULE.test(value);
}

/** Entries that switch tools off or keep calls off the disk, as under a misspelt "mcpServers". */
function holdsGuardedEntry(value: unknown): boolean {
  const guarded = (entry: unknown): boolean =>
    isObject(entry) && ["disabledTools", "enabledTools", "history", "pin", "sandbox"].some((guard) => entry[guard]);
  return isObject(value) && Object.values(value).some(guarded);
}

/** Rules as Spine writes them, or as Claude Code does, with a list for each answer. */
function holdsRules(value: unknown): boolean {
  if (!isObject(value)) return isGuardingRule(value);
  return Object.entries(value).some(
    ([key, item]) => isGuardingRule(item) || (isGuardingRule(key) && Array.isArray(item) && item.length > 0),
  );
}

function misplacedRules(key: string): string {
  return `"${key}" has no effect here. Write rules as "policy": { "TOOL": "deny" }, at the top of the file or in a project.`;
}

/**
 * Why a key that is no setting cannot simply be ignored: it is a guard that was misspelt or put in the wrong place.
 * `settings` are the keys that its object takes, and `written` those that it has.
 */
export function lostGuard(key: string, value: unknown, settings: string[], written: string[]): string | undefined {
  // Whatever stands beside the consent to read chats was most likely meant to limit it, and `false` is how a project does.
  const limitsChats = settings.includes("excludeClients") && !/^[_/#$]/.test(key);
  if (limitsChats || (value === false && /^(?:chats?|conv[a-z]{5,11})$/i.test(key)))
    return `"${key}" is not a setting. Chats are left out by "excludeClients" in "conversations", and by "conversations": false in a project.`;
  if (value === null || value === false || (typeof value === "object" && Object.keys(value).length === 0))
    return undefined;
  const meant = OTHER_FORMS[key.toLowerCase()] ?? nearest(key, [...settings, ...GUARDS], 0.34);
  // A key such as "_policy" beside the real one, or "//", is a comment.
  if (/^[_/#$]/.test(key) && (meant === undefined || written.includes(meant))) return undefined;
  if (meant !== undefined && GUARDS.includes(meant) && settings.includes(meant))
    return `"${key}" is not a setting. Did you mean "${meant}"?`;
  if (
    meant === "disabledTools" ||
    meant === "enabledTools" ||
    meant === "sandbox" ||
    (meant === "history" && value === "names")
  )
    return `"${key}" has no effect here. Write "${meant}" in a server's entry.`;
  if (meant === "sessionDays" || meant === "patternDays" || settings.includes("sessionDays"))
    return `"${key}" has no effect here. Write "retention": { "sessionDays": DAYS, "patternDays": DAYS }.`;
  if (settings.includes("mcpServers") && holdsGuardedEntry(value))
    return `"${key}" is not a setting. Did you mean "mcpServers"?`;
  if (isGuardingRule(key) && Array.isArray(value)) return misplacedRules(key);
  return holdsRules(value) ? misplacedRules(key) : undefined;
}
