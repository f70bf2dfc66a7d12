import { isSecretField } from "../core/redaction/names.ts";
import { isSecretName, REDACTED, type Redactor } from "../core/redaction/redactor.ts";
import { binaryField, fieldName } from "../core/redaction/shapes.ts";
import { stringifyExact } from "../lib/json/exact-json.ts";
import { clip, isObject } from "../lib/json/json.ts";

const TOTAL_CHARS = 8000;
const STRING_CHARS = 2000;
// Enough of a token to tell it by its shape.
const SHAPE_CHARS = 600;
const CUT = "…";

/** Redacts before it cuts, so that the cut cannot leave half of a secret behind. */
export function redactedStart(text: string, length: number, redactor: Redactor): string {
  const head = text.slice(0, length + SHAPE_CHARS + redactor.longest);
  const whole = head.length === text.length || redactor.known(head) === head ? head : redactor.known(text);
  return clip(redactor.forStorage(whole.slice(0, length + SHAPE_CHARS + redactor.longest)), length);
}

/** Valid JSON for the history: redacted, and clipped in time that does not depend on the value's size. */
export function excerpt(value: unknown, redactor: Redactor): string {
  let budget = TOTAL_CHARS;
  const shorten = (item: unknown, field: string): unknown => {
    budget -= field.length + 8;
    if (item && item !== true && isSecretName(field)) return REDACTED;
    if (typeof item === "string") {
      if (item && isSecretField(field, item.slice(0, SHAPE_CHARS))) return REDACTED;
      const text = redactedStart(item, Math.max(1, Math.min(STRING_CHARS, budget)), redactor);
      budget -= text.length;
      return text;
    }
    if (Array.isArray(item)) {
      const kept: unknown[] = [];
      while (kept.length < item.length && budget > 0) kept.push(shorten(item[kept.length], field));
      return kept.length < item.length ? [...kept, CUT] : kept;
    }
    if (!isObject(item)) return redactor.known(item);
    const kept: [string, unknown][] = [];
    for (const key in item) {
      if (budget <= 0) return Object.fromEntries([...kept, [CUT, CUT]]);
      // The start of a file's bytes tells a reader nothing, and may hold a key that no filter can see.
      const inner = key === binaryField(item) ? CUT : shorten(item[key], fieldName(item, key));
      kept.push([redactedStart(key, 200, redactor), inner]);
    }
    return Object.fromEntries(kept);
  };
  return stringifyExact(shorten(value, ""));
}

const IDS_KEPT = 50;

/** The `id` and `ids` of a value and of the lists in it, and nothing else. */
export function idsOnly(value: unknown): string | undefined {
  if (!isObject(value)) return undefined;
  const listed = Object.values(value).flatMap((list) => (Array.isArray(list) ? list.slice(0, IDS_KEPT) : []));
  const ids = [
    value.id,
    ...(Array.isArray(value.ids) ? value.ids.slice(0, IDS_KEPT) : []),
    ...listed.map((item) => item?.id),
  ];
  const kept = ids.filter((id) => typeof id === "string" && id.length <= 100);
  return kept.length > 0 ? stringifyExact({ ids: kept }) : undefined;
}
