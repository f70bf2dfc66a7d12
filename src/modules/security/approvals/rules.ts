import type { PolicyRule } from "../../../core/config/schema.ts";
import { isReadOnly, namesOf, type Tool } from "../../../core/tool/tool.ts";
import { fitsLoosely, fitsOwnName, misspells, resemblance, splitPattern } from "../../../core/tool/tool-patterns.ts";
import { matchesGlob, specificity } from "../../../lib/glob.ts";
import type { ServerNameHistory } from "./server-names.ts";

export type Rules = Record<string, PolicyRule>;

export interface Verdict {
  action: "allow" | "ask" | "deny";
  /** The pattern that decided. */
  pattern?: string;
  /** Explains why the pattern applies, when it does not match the tool's present name. */
  reason?: string;
}

/** Lists the other tools and servers, any of which a rule may have been written for. */
export interface RuleContext {
  builtIns(): readonly Tool[];
  /** The caller's other tools: those of servers and workflows. */
  others(): readonly Tool[];
  servers: Pick<ServerNameHistory, "formerNames" | "isPresent" | "known">;
}

interface Rule {
  pattern: string;
  rule: PolicyRule;
  layer: number;
}

export const ALLOWED: Verdict = { action: "allow" };
const STRICTNESS = ["allow", "ask", "deny"];

function fits(pattern: string, tool: Tool): boolean {
  const { upstream } = tool;
  return (
    namesOf(tool).some((name) => matchesGlob(pattern, name)) || (!!upstream && fitsOwnName(pattern, upstream.name))
  );
}

/**
 * Any `deny` wins, then any `ask`, as in the clients that rules are carried over from. Between `allow` and
 * `ask_writes` the more exact pattern wins, then the later layer (the project's), then `ask_writes`.
 */
function resolveConflicts(matching: Rule[], tool: Tool): Verdict {
  for (const action of ["deny", "ask"] as const) {
    const strict = matching.find(({ rule }) => rule === action);
    if (strict) return { action, pattern: strict.pattern };
  }
  const [best] = matching.sort(
    (a, b) =>
      specificity(b.pattern) - specificity(a.pattern) ||
      b.layer - a.layer ||
      Number(b.rule === "ask_writes") - Number(a.rule === "ask_writes"),
  );
  return best?.rule === "ask_writes" && !isReadOnly(tool) ? { action: "ask", pattern: best.pattern } : ALLOWED;
}

function asWritten(rules: Rule[], tool: Tool, { builtIns }: RuleContext): Verdict {
  // A server must not gain an `allow` for one of Spine's own tools by giving a tool that name.
  const isForBuiltIn = ({ pattern, rule }: Rule): boolean =>
    rule === "allow" &&
    !namesOf(tool).some((name) => matchesGlob(pattern, name)) &&
    builtIns().some(({ name }) => matchesGlob(pattern, name));
  return resolveConflicts(
    rules.filter((one) => fits(one.pattern, tool) && !isForBuiltIn(one)),
    tool,
  );
}

const hasOwnRule = (rules: Rule[], server: string): boolean =>
  rules.some(({ pattern }) => pattern.startsWith(`${server}__`));

function underFormerNames(rules: Rule[], tool: Tool, { servers }: RuleContext): Verdict[] {
  if (!tool.upstream) return [];
  const { server, entry, name, formerly = [] } = tool.upstream;
  // When another entry has taken the old name, its rules guard both until this one has rules of its own.
  const names = [...servers.formerNames(server, entry), ...formerly].filter(
    (old) => !servers.isPresent(old) || !hasOwnRule(rules, server),
  );
  return names.map((old) => {
    const matching = rules.filter(({ pattern }) => matchesGlob(pattern, `${old}__${name}`));
    return { ...resolveConflicts(matching, tool), reason: `Server "${server}" used to be named "${old}".` };
  });
}

/** By the list of other tools, which is replaced whenever one of them changes. */
const matchedPatterns = new WeakMap<readonly Tool[], Map<string, boolean>>();

function fitsAnyTool(pattern: string, around: RuleContext): boolean {
  const others = around.others();
  const known = matchedPatterns.get(others) ?? new Map<string, boolean>();
  matchedPatterns.set(others, known);
  const found = known.get(pattern) ?? [...around.builtIns(), ...others].some((one) => fits(pattern, one));
  known.set(pattern, found);
  return found;
}

/** Judges a tool by a restricting rule that matches no tool. If the rule may have meant it, the person is asked. */
function byUnmatchedRule(unmatchedRule: Rule, rules: Rule[], tool: Tool, around: RuleContext): Verdict {
  const { pattern } = unmatchedRule;
  // Comparing spellings is slow where many tools have rules of their own. A built-in must not wait for servers' lists.
  if (tool.upstream && fitsAnyTool(pattern, around)) return ALLOWED;
  const { server, name: own = tool.name, wrapped } = tool.upstream ?? {};
  const named = splitPattern(pattern);
  const elsewhere = named.server !== undefined && named.server !== server && !named.server.includes("*");
  const alike = resemblance(pattern, { server, own, shown: tool.name });
  const lost =
    elsewhere &&
    server !== undefined &&
    fitsLoosely(named.tool, own) &&
    (misspells(named.server ?? "", server) || (!wrapped && !hasOwnRule(rules, server)));
  if (!alike && !lost) return ALLOWED;
  const verdict = resolveConflicts([unmatchedRule], tool);
  if (verdict === ALLOWED || fitsAnyTool(pattern, around)) return ALLOWED;
  if (elsewhere && around.servers.known().includes(named.server ?? "")) return ALLOWED;
  if (alike === "respelt") return verdict;
  const reason = `The policy rule "${pattern}" fits no ${alike ? "tool" : "server"}, and may have been meant for this one.`;
  return { action: "ask", pattern, reason };
}

/** Returns the strictest verdict of the rules as written, under the server's former names, and as possible typos. */
export function decide(layers: readonly Rules[], tool: Tool, around: RuleContext): Verdict {
  // A rule such as "*" must not lock a person out of answering.
  if (tool.admin) return ALLOWED;
  const rules = layers
    .flatMap((some, layer) => Object.entries(some).map(([pattern, rule]) => ({ pattern, rule, layer })))
    // A wrapper's inner calls are judged one by one, so only a rule that sets out to name it counts for the wrapper.
    .filter(({ pattern, rule }) => !tool.indirect || (rule !== "ask_writes" && !pattern.startsWith("*")))
    // The client of a wrapped server asks before a write by itself, and nobody is to be asked twice.
    .filter(({ rule }) => rule !== "ask_writes" || !tool.upstream?.wrapped);
  const unmatched = rules.filter(({ pattern, rule }) => rule !== "allow" && !fits(pattern, tool));
  const verdicts = [
    asWritten(rules, tool, around),
    ...underFormerNames(rules, tool, around),
    ...unmatched.map((unmatchedRule) => byUnmatchedRule(unmatchedRule, rules, tool, around)),
  ];
  return verdicts.reduce((a, b) => (STRICTNESS.indexOf(b.action) > STRICTNESS.indexOf(a.action) ? b : a));
}
