import { existsSync, readFileSync } from "node:fs";
import { type Format, type Path, valueAt } from "../../../../core/config/format.ts";
import { jsonc } from "../../../../core/config/jsonc-format.ts";
import { messageOf, SpineError } from "../../../../core/errors.ts";
import { canonicalJson, isObject, type JsonObject, objectIn } from "../../../../core/json.ts";
import { lines } from "./lines.ts";
import { toml } from "./toml.ts";

export interface Draft {
  file: string;
  /** The file's text when it was read; `undefined` when there was no file. */
  before: string | undefined;
  /** What that text meant. */
  original: unknown;
  text: string;
  value: unknown;
}

const structureOf = (file: string): Format => (/\.toml$/i.test(file) ? toml : jsonc);
const formatOf = (file: string): Omit<Format, "take"> => (file.endsWith(".rules") ? lines : structureOf(file));

function read(file: string): Draft {
  try {
    // Bytes that are not UTF-8 could not be written back as they were.
    const before = existsSync(file) ? new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)) : undefined;
    const value = formatOf(file).parse(before ?? "") ?? {};
    if (!isObject(value)) throw new Error("line 1: The file must hold one object");
    return { file, before, original: value, text: before ?? "", value };
  } catch (error) {
    throw new SpineError("validation", `Cannot read ${file}, ${messageOf(error)}.`, {
      hint: "Mend the file, then try again. It has not been changed.",
    });
  }
}

/** JSONC and TOML files, read once and edited in memory. Nothing here writes to disk. */
export class Drafts {
  readonly #drafts = new Map<string, Draft>();

  get(file: string, path: Path = []): unknown {
    return valueAt(this.#open(file).value, path);
  }

  /** The object at `path`, or an empty one. */
  object(file: string, path: Path = []): JsonObject {
    const value = this.get(file, path);
    return objectIn(value);
  }

  /** The array at `path`, or an empty one. */
  array(file: string, path: Path): unknown[] {
    const value = this.get(file, path);
    return Array.isArray(value) ? value : [];
  }

  strings(file: string, path: Path): string[] {
    return this.array(file, path).filter((item) => typeof item === "string");
  }

  /** Removes keys of the object at `path`, and gives the value of each as it was written. */
  take(file: string, path: Path, keys: string[]): (string | undefined)[] {
    let sources: (string | undefined)[] = [];
    const take = (text: string): string => {
      const taken = structureOf(file).take(text, path, keys);
      sources = taken.sources;
      return taken.text;
    };
    const gone = (root: unknown): boolean => keys.every((key) => valueAt(root, [...path, key]) === undefined);
    this.#edit(file, path, take, gone);
    return sources;
  }

  set(file: string, path: Path, value: unknown, source?: string): void {
    const holds = (root: unknown): boolean => canonicalJson(valueAt(root, path)) === canonicalJson(value);
    if (!holds(this.get(file))) this.#edit(file, path, (text) => formatOf(file).set(text, path, value, source), holds);
  }

  remove(file: string, path: Path): void {
    // In an array, the next item takes the place.
    const gone = (root: unknown): boolean => typeof path.at(-1) === "number" || valueAt(root, path) === undefined;
    if (this.get(file, path) !== undefined) this.#edit(file, path, (text) => formatOf(file).remove(text, path), gone);
  }

  /** Removes a value with whatever it leaves empty, but not the first `kept` steps of its path. */
  prune(file: string, path: Path, kept: number): void {
    let length = path.length;
    while (length > kept + 1 && Object.keys(this.get(file, path.slice(0, length - 1)) ?? {}).length === 1) length--;
    this.remove(file, path.slice(0, length));
  }

  changed(): Draft[] {
    return [...this.#drafts.values()].filter(({ before = "", text }) => text !== before);
  }

  #open(file: string): Draft {
    const draft = this.#drafts.get(file) ?? read(file);
    this.#drafts.set(file, draft);
    return draft;
  }

  #edit(file: string, path: Path, edit: (text: string) => string, worked: (root: unknown) => boolean): void {
    const draft = this.#open(file);
    try {
      const text = edit(draft.text);
      const value = formatOf(file).parse(text);
      if (!worked(value)) throw new Error("The edit had no effect.");
      Object.assign(draft, { text, value });
    } catch (cause) {
      throw new SpineError("validation", `Cannot edit ${path.join(".")} in ${file}.`, {
        hint: "Look there for a key written twice, a value of the wrong kind or an inline TOML table. Nothing was changed.",
        cause,
      });
    }
  }
}
