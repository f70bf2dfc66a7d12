import {
  findNodeAtLocation,
  getNodePath,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { numberFrom } from "../../lib/json/exact-number.ts";

const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };

export interface Position {
  line: number;
  column: number;
}

function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split(/\r\n|\r|\n/);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

export type ParsedJsonc = { value: unknown; error?: undefined } | { error: Position & { message: string } };

/** The library's own values would lack the last digits of a long number, and a key named `__proto__`. */
function exactValue(text: string, { type, value, children = [], offset, length }: Node): unknown {
  if (type === "number") return numberFrom(text.slice(offset, offset + length));
  const parts = children.map((child) => exactValue(text, child));
  if (type === "object") return Object.fromEntries(parts as [string, unknown][]);
  return type === "array" || type === "property" ? parts : value;
}

/** Parses JSON with comments and trailing commas. An empty file gives `undefined`. */
export function parseJsonc(text: string): ParsedJsonc {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, OPTIONS);
  const [first] = errors;
  if (!first) return { value: root && exactValue(text, root) };
  const message = printParseErrorCode(first.error)
    .replace(/(?<=.)[A-Z]/g, " $&")
    .toLowerCase();
  return { error: { ...positionAt(text, first.offset), message } };
}

/** Where the value at `path` stands or, when it is missing, its nearest parent. */
export function locate(text: string, path: readonly PropertyKey[]): Position {
  const root = parseTree(text, [], OPTIONS);
  for (let length = path.length; root && length > 0; length--) {
    const node = findNodeAtLocation(root, path.slice(0, length) as (string | number)[]);
    if (node) return positionAt(text, (node.parent?.type === "property" ? node.parent : node).offset);
  }
  return { line: 1, column: 1 };
}

/** The text of each property that has one of these keys, at any depth, and also in a file that has mistakes. */
export function propertyTexts(text: string, keys: string[]): string[] {
  const search = ({ type, children = [], offset, length }: Node): string[] =>
    type === "property" && keys.includes(children[0]?.value)
      ? [text.slice(offset, offset + length)]
      : children.flatMap(search);
  const root = parseTree(text, [], OPTIONS);
  return root ? search(root) : [];
}

function valueText(property: Node): string {
  const value = property.children?.[1];
  return JSON.stringify(value && getNodeValue(value));
}

/** The keys that stand in their object for a second time, with another value. Parsing keeps only the last of each. */
export function repeatedKeys(text: string): { path: string[]; line: number }[] {
  const repeated: { path: string[]; line: number }[] = [];
  const search = ({ children = [] }: Node): void => {
    const properties = new Map<string, Node>();
    for (const child of children) {
      const key = child.type === "property" ? child.children?.[0] : undefined;
      const earlier = key && properties.get(key.value);
      if (earlier && valueText(earlier) !== valueText(child))
        repeated.push({ path: getNodePath(key).map(String), line: positionAt(text, key.offset).line });
      if (key) properties.set(key.value, child);
      search(child);
    }
  };
  const root = parseTree(text, [], OPTIONS);
  if (root) search(root);
  return repeated;
}
