import { findNodeAtLocation, type ParseError, parse, parseTree, printParseErrorCode, visit } from "jsonc-parser";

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

/** Parses JSON with comments and trailing commas. An empty file gives `undefined`. */
export function parseJsonc(text: string): ParsedJsonc {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, OPTIONS);
  const [first] = errors;
  if (!first) return { value };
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

/** The keys that stand in their object for a second time. Parsing keeps only the last value of each. */
export function repeatedKeys(text: string): { path: string[]; line: number }[] {
  const repeated: { path: string[]; line: number }[] = [];
  const open: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key, _offset, _length, line, _column, parent) {
      if (open.at(-1)?.has(key)) repeated.push({ path: [...parent().map(String), key], line: line + 1 });
      open.at(-1)?.add(key);
    },
  });
  return repeated;
}
