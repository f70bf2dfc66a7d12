import { OWNER } from "../caller.ts";
import { formsOf, isRedactable, partsOf } from "./forms.ts";
import { MultiStringMatcher, type Span } from "./multi-string-matcher.ts";
import { findInViews } from "./views.ts";
import { isWordLike } from "./words.ts";

/** Whose text it is, and which server it comes from. Text with no user is the hub's own, such as its log. */
export interface Origin {
  user?: string;
  server?: string;
}

interface KnownSecret {
  value: string;
  wordLike: boolean;
  /** It counts only where it stands alone, since longer words and ids hold such text by chance. */
  short: boolean;
  /** The users who stored it, and `undefined` for a key of the hub itself. */
  owners: Set<string | undefined>;
  givenTo: Origin[];
}

const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;

function standsAlone(text: string, start: number, end: number): boolean {
  // The letter of an escape such as `\n` does not make the word a longer one.
  const before = text.slice(Math.max(0, start - 2), start).replace(/\\[nrt]/, " ");
  return !LETTER_OR_DIGIT.test(before.slice(-1) + text.charAt(end));
}

function isHiddenIn({ user, server }: Origin, { wordLike, owners, givenTo }: KnownSecret): boolean {
  if (givenTo.some((to) => to.server === server && (!to.user || !user || to.user === user))) return true;
  if (wordLike) return false;
  // Servers run as the owner, so they can come by the owner's secrets without being given them.
  return !user || owners.has(undefined) || owners.has(user) || (server !== undefined && owners.has(OWNER));
}

/** The secrets that this process has seen. None is ever forgotten: a server may still hold one that was replaced. */
export class KnownSecrets {
  readonly #byValue = new Map<string, KnownSecret>();
  readonly #numbers = new Map<number, KnownSecret>();
  readonly #forms = new MultiStringMatcher<KnownSecret>();
  /** Every line of the secrets that have several, since a server's output arrives line by line. */
  readonly #lines = new MultiStringMatcher<KnownSecret>();

  get isEmpty(): boolean {
    return this.#byValue.size === 0;
  }

  get longestForm(): number {
    return this.#forms.longest;
  }

  addOwner(value: string, user: string | undefined): void {
    for (const secret of this.#withParts(value)) secret.owners.add(user);
  }

  addRecipient(value: string, { server, user }: Origin): void {
    for (const { givenTo } of this.#withParts(value)) {
      if (!givenTo.some((to) => to.server === server && to.user === user)) givenTo.push({ server, user });
    }
  }

  /** Takes a number, or the digits of one that is too long for that. */
  hasNumber(value: number | string, origin: Origin): boolean {
    const secret = typeof value === "number" ? this.#numbers.get(value) : this.#byValue.get(value);
    return secret !== undefined && isHiddenIn(origin, secret);
  }

  find(text: string, origin: Origin): Span[] {
    return findInViews(text, this.#forms.longest, (seen) =>
      this.#forms.find(seen, (secrets, start, end) =>
        secrets.some(
          (secret) =>
            isHiddenIn(origin, secret) &&
            (!secret.short || seen.slice(start, end) !== secret.value || standsAlone(seen, start, end)),
        ),
      ),
    );
  }

  findLines(text: string, origin: Origin): Span[] {
    return this.#lines.find(text, (secrets) => secrets.some((secret) => isHiddenIn(origin, secret)));
  }

  #withParts(text: string, found = new Set<KnownSecret>()): Set<KnownSecret> {
    const value = text.trim();
    if (!isRedactable(value)) return found;
    const secret = this.#byValue.get(value) ?? this.#add(value);
    if (found.has(secret)) return found;
    found.add(secret);
    for (const part of partsOf(value)) this.#withParts(part, found);
    return found;
  }

  #add(value: string): KnownSecret {
    const wordLike = isWordLike(value);
    const short = wordLike || /^[a-z\d]{1,8}$/i.test(value);
    const secret: KnownSecret = { value, wordLike, short, owners: new Set(), givenTo: [] };
    this.#byValue.set(value, secret);
    if (/^[1-9]\d*$/.test(value)) this.#numbers.set(Number(value), secret);
    for (const form of formsOf(value)) this.#forms.add(form, secret);
    if (value.includes("\n")) for (const line of value.split("\n")) this.#lines.add(line.trim(), secret);
    return secret;
  }
}
