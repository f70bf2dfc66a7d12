import { hash } from "node:crypto";
import { fileURLToPath } from "node:url";
import { isObject, type JsonObject, objectIn, tryParseJson } from "../../../lib/json/json.ts";

export const ANY_NAME = /./;
export const JSONL = /\.jsonl$/i;

/** The objects in a value that should be a list of them. */
export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** An object that may be written as JSON inside a string. */
export function parsedObject(value: unknown): JsonObject {
  return objectIn(typeof value === "string" ? tryParseJson(value) : value);
}

/** Makes an id for an entry whose client gives it none, or a new one in each fork. */
export function derivedId(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts), "base64url").slice(0, 22);
}

/** The files that a patch in OpenAI's `apply_patch` format changes. */
export function patchedPaths(patch: unknown): string[] | undefined {
  const headers = String(patch).matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
  const paths = [...headers].map(([, path]) => String(path).trim());
  return paths.length > 0 ? paths : undefined;
}

/** The path in a `file:` URI. Any other, such as a folder's on a remote machine, is returned as it is. */
export function pathOfUri(uri: string): string {
  try {
    return fileURLToPath(uri);
  } catch {
    return uri;
  }
}
