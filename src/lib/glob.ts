const WHOLE_NAME = 1_000_000;

/** Whether a name fits a pattern in which `*` stands for any run of characters. Nothing else is special. */
export function matchesGlob(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return pattern === name;
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop() ?? "";
  if (!name.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, position);
    if (found === -1) return false;
    position = found + part.length;
  }
  return name.length - last.length >= position && name.endsWith(last);
}

export function matchesAny(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => matchesGlob(pattern, name));
}

/** How exactly a pattern picks out a name. A whole name counts for more than any pattern with a `*`. */
export function specificity(pattern: string): number {
  return pattern.includes("*") ? pattern.replaceAll("*", "").length : WHOLE_NAME + pattern.length;
}

/** The value whose pattern fits one of the names most exactly: the one with the most literal characters. */
export function mostSpecific<T>(rules: Record<string, T>, names: readonly string[]): T | undefined {
  const [best] = Object.keys(rules)
    .filter((pattern) => names.some((name) => matchesGlob(pattern, name)))
    .sort((a, b) => specificity(b) - specificity(a));
  return best === undefined ? undefined : rules[best];
}
