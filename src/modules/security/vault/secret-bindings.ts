import type { Database } from "../../../core/host/database.ts";
import { matchesGlob } from "../../../lib/glob.ts";
import { sha256 } from "../../../lib/ids.ts";

/** A client may expand these before it starts a command: `${X}`, `$X`, `%X%`, `{env:X}`, `{file:X}` and `~`. */
const CLIENT_VARIABLE = /\$\{[^{}]*\}|\$[A-Za-z_]\w*|%\w+%|\{(?:env|file):[^{}]*\}|^~(?=$|[\\/])/g;

/** A fixed word is kept as a hash, since it may hold a key that nobody recognised. */
type Word = { hash: string } | { glob: string };

function asWritten(word: string): Word {
  const glob = word.replace(CLIENT_VARIABLE, "*");
  return glob === word ? { hash: sha256(word) } : { glob };
}

function fits(pattern: Word[], words: string[]): boolean {
  const matches = (word: string, expected?: Word): boolean =>
    expected !== undefined && ("hash" in expected ? expected.hash === sha256(word) : matchesGlob(expected.glob, word));
  return pattern.length === words.length && words.every((word, index) => matches(word, pattern[index]));
}

/** Stores the commands that each secret may be given to, when a client's entry refers to it. */
export class SecretBindings {
  constructor(private readonly db: Database) {}

  /** Takes the words as a client's file has them. A variable among them stands for whatever the client puts there. */
  add(secret: string, words: string[]): void {
    this.#store(secret, words.map(asWritten));
  }

  /** Returns a hash that matches only these words, as they are run. */
  hashOf(words: string[]): string {
    return sha256(JSON.stringify(words));
  }

  addHash(secret: string, hash: string): void {
    this.#store(secret, hash);
  }

  hasAny(secret: string): boolean {
    return this.db.get("SELECT 1 FROM secret_bindings WHERE secret = ?", secret) !== undefined;
  }

  allows(secret: string, words: string[]): boolean {
    const rows = this.db.all<{ command: string }>("SELECT command FROM secret_bindings WHERE secret = ?", secret);
    const patterns = rows.map(({ command }): Word[] | string => JSON.parse(command));
    return patterns.some((one) => (typeof one === "string" ? one === this.hashOf(words) : fits(one, words)));
  }

  #store(secret: string, pattern: Word[] | string): void {
    this.db.run("INSERT OR IGNORE INTO secret_bindings VALUES (?, ?)", secret, JSON.stringify(pattern));
  }
}
