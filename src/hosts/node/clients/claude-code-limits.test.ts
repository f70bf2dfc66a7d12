import { expect, test } from "vitest";
import { toolsOfRule } from "./claude-code-limits.ts";

test.each([
  ["mcp__my_db", "*"],
  ["mcp__my_db__*", "*"],
  ["mcp__my_db__get_*", "get_*"],
  ["mcp__*", "*"],
  ["mcp__*__drop", "drop"],
  ["mcp__my_db2__drop", undefined],
  ["mcp__other__*", undefined],
  ["Bash(*)", undefined],
])("the rule %s covers %s of my.db", (rule, tools) => expect(toolsOfRule(rule, "my.db")).toBe(tools));
