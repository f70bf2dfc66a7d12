import type { JsonObject } from "../../lib/json/json.ts";
import { print, printJson, table, warn } from "../output.ts";
import { askText, canAsk } from "../questions.ts";
import { minute, runTool } from "./run-tool.ts";

export interface CreateFlags {
  scope: string;
  user?: string;
  tools?: string[];
  expires?: string;
}

export interface ListFlags {
  user?: string;
  json?: boolean;
}

/** A token that is handed to a colleague by mistake opens its maker's data, so a person at a terminal is asked. */
async function askWhose(): Promise<string | undefined> {
  if (!canAsk()) return undefined;
  warn("A token opens all of one person's private data. A colleague should get their own: `spine user add NAME`.");
  const answer = await askText('Whom is it for? Type "me", or a user\'s name.');
  return answer.toLowerCase() === "me" ? undefined : answer;
}

export async function createToken(name: string, flags: CreateFlags): Promise<void> {
  const user = flags.user ?? (await askWhose());
  return runTool("token_create", { name, ...flags, user }, ({ token, opens }) => {
    print(String(token));
    if (opens && process.stderr.isTTY) warn(String(opens));
  });
}

export function listTokens({ user, json }: ListFlags): Promise<void> {
  return runTool("token_list", { user }, (result) => {
    if (json) return printJson(result);
    const rows = (result.tokens as JsonObject[]).map((token) => {
      const { created_at: _created, parent: _parent, expires_at, last_used, ...shown } = token;
      return { ...shown, "expires (utc)": minute(expires_at), "last used": minute(last_used) };
    });
    print(
      rows.length > 0
        ? table(rows)
        : "No tokens. `spine token create NAME` makes one for yourself, and `spine user add NAME` invites a colleague.",
    );
  });
}

export function revokeToken(id: string): Promise<void> {
  return runTool("token_revoke", { id }, (result) => {
    const revoked = result.revoked as string[];
    print(revoked.length > 0 ? `Revoked ${revoked.join(", ")}.` : "It was revoked already.");
  });
}
