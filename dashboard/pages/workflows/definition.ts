import { stringifyExact } from "../../../src/lib/json/exact-json.ts";

export interface Input {
  type?: string;
  description?: string;
  default?: unknown;
  required?: boolean;
  enum?: unknown[];
}

/** A step as it was written. */
export interface WrittenStep {
  tool?: string;
  workflow?: string;
  args?: unknown;
  arguments?: unknown;
  output?: string;
  description?: string;
  pick?: string;
  condition?: unknown;
  forEach?: unknown;
  needs?: string | string[];
  onError?: string | WrittenStep[];
}

/** The result of `workflow_get` for a name. */
export interface Definition {
  name: string;
  description: string;
  tool: string;
  /** A built-in workflow has none. */
  version?: string;
  inputs: Record<string, Input>;
  steps: WrittenStep[];
  timeout_ms?: number;
}

/** A value as a field shows it. */
export function written(value: unknown): string {
  if (value === undefined) return "";
  return typeof value === "string" ? value : stringifyExact(value);
}
