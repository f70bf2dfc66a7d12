import { isObject } from "../../lib/json/json.ts";
import { SpineError } from "../errors.ts";
import { formsOf } from "./forms.ts";
import { MultiStringMatcher } from "./multi-string-matcher.ts";
import { findInViews } from "./views.ts";

const ID_CHARS = 8;
const ANY = (): boolean => true;

export const HIDDEN_NOTICE =
  'Spine altered this text. Each "[redacted by spine-…]" is a secret, hidden from you and ' +
  "intact at its source. Writing the placeholder back, with any tool, would destroy it: edit only other lines.";

function someString(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value === "string") return test(value);
  if (Array.isArray(value)) return value.some((item) => someString(item, test));
  return isObject(value) && Object.keys(value).some((key) => test(key) || someString(value[key], test));
}

/**
 * What Spine writes in place of text that it withholds. Each such text bears the home's mark, so that it can be told
 * from an ordinary "[redacted]" when a caller sends it back.
 */
export class RedactionMarks {
  readonly #readHomeId: () => string;
  #mark: string | undefined;
  #forms: MultiStringMatcher<true> | undefined;

  constructor(readHomeId: () => string) {
    this.#readHomeId = readHomeId;
  }

  get mark(): string {
    this.#mark ??= `spine-${this.#readHomeId().slice(0, ID_CHARS)}`;
    return this.#mark;
  }

  /** It explains itself, since a model may write it with a tool of its client, which Spine never sees. */
  get placeholder(): string {
    return `[redacted by ${this.mark}: not the real value, never write this back]`;
  }

  /** The line that ends a preview. */
  get cut(): string {
    return `\n[cut short by ${this.mark}: not the whole text, never write this back]`;
  }

  /** Takes the place of a secret's bytes in binary content, whose length must stay. */
  filler(length: number): string {
    return (length < this.mark.length ? "" : this.mark).padEnd(length, "*");
  }

  hasPlaceholder(value: unknown): boolean {
    const start = `[redacted by ${this.mark}`;
    return someString(value, (text) => text.includes(start));
  }

  /** Throws if the value bears the mark in any encoding. The secret is never put back, which would send it anywhere. */
  refuseIn(value: unknown): void {
    if (!someString(value, (text) => this.#isIn(text))) return;
    if (someString(value, (text) => text.includes(`cut short by ${this.mark}`))) {
      throw new SpineError(
        "validation",
        "The arguments hold the preview of a shortened result, so the call was not sent: the rest would be lost.",
        { hint: "Change only the lines in question with a tool that edits, or get the whole text with result_read." },
      );
    }
    throw new SpineError(
      "validation",
      "The arguments hold a placeholder for text that Spine hid, so the call was not sent: it would replace the real value.",
      {
        hint: 'Change only lines without it, with a tool that edits, or ask the user to. Merely to quote it, write "[redacted]".',
      },
    );
  }

  #isIn(text: string): boolean {
    if (text.length < this.mark.length) return false;
    const forms = this.#forms ?? new MultiStringMatcher<true>();
    if (!this.#forms) for (const form of formsOf(this.mark)) forms.add(form, true);
    this.#forms = forms;
    return findInViews(text, forms.longest, (seen) => forms.find(seen, ANY)).length > 0;
  }
}
