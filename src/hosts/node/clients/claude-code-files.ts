import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "./client.ts";

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export const configFolder = ({ env, userHome }: Place): string => env.CLAUDE_CONFIG_DIR || join(userHome, ".claude");
export const stateFile = ({ env, userHome }: Place): string => join(env.CLAUDE_CONFIG_DIR || userHome, ".claude.json");
export const managedFolder = ({ env, platform }: Place): string =>
  env.SPINE_CLAUDE_MANAGED_DIR || (MANAGED_FOLDERS[platform] ?? "/etc/claude-code");

export function managedFiles(place: Place): string[] {
  const more = join(managedFolder(place), "managed-settings.d");
  const names = existsSync(more) ? readdirSync(more).filter((name) => name.endsWith(".json")) : [];
  return [join(managedFolder(place), "managed-settings.json"), ...names.map((name) => join(more, name))];
}

export const userSettingsFile = (place: Place): string => join(configFolder(place), "settings.json");
