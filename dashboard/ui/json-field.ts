import { parseExact } from "../../src/lib/json/exact-json.ts";
import { isObject, type JsonObject } from "../../src/lib/json/json.ts";
import { fieldError } from "../api/request.ts";

/** The object that was typed as JSON into the field of this name. */
export function objectTyped(field: string, text: string | undefined): JsonObject {
  let value: unknown;
  try {
    value = parseExact(text?.trim() || "{}");
  } catch {
    throw fieldError(field, "This is not valid JSON.");
  }
  if (!isObject(value)) throw fieldError(field, "Give one object, in braces.");
  return value;
}
