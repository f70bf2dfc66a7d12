import { withoutSecretShapes } from "../../../core/redaction/shapes.ts";

// Spine wraps whatever it adds to a chat in such a tag.
const OWN_CONTEXT = /<(spine-[a-z-]{1,30})(?:\s[^<>]{0,200})?>.*?(?:<\/\1>|$)/gs;
const PRIVATE_TAG = /<\s{0,5}(\/?)\s{0,5}private(?:\s[^<>]{0,200})?>/gi;

export const hasPrivateText = (text: string): boolean => text.search(PRIVATE_TAG) !== -1;

/** Takes out all that stands in `<private>` tags. They may nest, and one that is never closed hides the rest. */
export function withoutPrivateText(text: string): string {
  let [kept, from, depth] = ["", 0, 0];
  for (const { 0: tag, 1: closing, index } of text.matchAll(PRIVATE_TAG)) {
    if (depth === 0) kept += text.slice(from, index);
    depth = Math.max(0, depth + (closing ? -1 : 1));
    from = index + tag.length;
  }
  return depth === 0 ? kept + text.slice(from) : kept;
}

/** What may be stored of a text from a chat, once the vault's values are out of it. */
export function storableText(text: string): string {
  return withoutSecretShapes(withoutPrivateText(text).replace(OWN_CONTEXT, "")).trim();
}
