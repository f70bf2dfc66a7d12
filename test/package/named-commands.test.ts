import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import ts from "typescript";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { parseFlags } from "../../src/cli/tool-flags.ts";
import type { ToolRegistry } from "../../src/pipeline/tool-registry.ts";
import { openTestHub } from "../support/hub.ts";
import { ROOT, Scratch } from "../support/scratch.ts";

const VALUE = "VALUE";

const filesIn = (folder: string, recursive: boolean, pattern: RegExp) =>
  readdirSync(join(ROOT, folder), { recursive, encoding: "utf8" })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

function stringsIn(source: string) {
  const strings: string[] = [];
  const visit = (node: ts.Node) => {
    if (ts.isStringLiteralLike(node)) strings.push(node.text);
    if (ts.isTemplateExpression(node))
      strings.push(
        [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join(VALUE),
      );
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("source.ts", source, ts.ScriptTarget.Latest));
  return strings;
}

/** Commands in backticks, and those that start a line or a pipe's step in a block of code. */
function commandsIn(text: string) {
  const blocks = [...text.matchAll(/^```.*?^```/gms)].join("\n").replaceAll("\\\n", " ");
  return [...text.matchAll(/`spine ([^`]+)`/g), ...blocks.matchAll(/(?:^(?:\$ )?|\| |&& )spine (.+)/gm)].map(
    ([, command]) => command,
  );
}

/** The words as a shell would pass them, once optional parts are kept and the first of each choice is taken. */
function wordsOf(command: string) {
  const words = command.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
  const end = words.findIndex((word) => /^(#|\||&&|\d?>|<$)/.test(word));
  return (end === -1 ? words : words.slice(0, end)).flatMap((word) =>
    /^['"]/.test(word) ? [word.slice(1, -1)] : word.replace(/[[\]]|\.\.\.|\\?\|.*/g, "") || [],
  );
}

/** Parses the command without running it. One that is named with no arguments may lack those that it needs. */
function problemWith(command: string, toolRegistry: ToolRegistry) {
  const program = createProgram();
  const disarm = (one: Command) => {
    one.exitOverride().configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
    if (one.commands.length === 0 || one.registeredArguments.length > 0) one.action(() => undefined);
    // A placeholder stands for any value.
    for (const part of [...one.registeredArguments, ...one.options]) {
      const { parseArg } = part;
      if (parseArg) part.parseArg = (value, previous) => (/^[A-Z_]+$/.test(value) ? value : parseArg(value, previous));
    }
    one.commands.forEach(disarm);
  };
  disarm(program);
  const words = wordsOf(command);
  if (words[0] === VALUE) return undefined;
  try {
    program.parse(words, { from: "user" });
    const [name, flags] = program.commands.find((one) => one.name() === "call")?.processedArgs ?? [];
    if (!name || /__|[A-Z]/.test(name)) return undefined;
    // A file that the docs name is the reader's own, so any will do.
    const withFiles = flags.map((word, index) => (/^--.+-file$/.test(flags[index - 1]) ? import.meta.filename : word));
    parseFlags(toolRegistry.requireBuiltIn(name), withFiles);
    return undefined;
  } catch (error) {
    const onlyNamed = error.code === "commander.missingArgument" && words.every((word) => /^[a-z]+$/.test(word));
    return error.exitCode === 0 || error.code === "commander.help" || onlyNamed ? undefined : error.message;
  }
}

test("every spine command that the source or the docs name parses", () => {
  const { toolRegistry } = openTestHub(new Scratch()).hub;
  const files = [
    ...filesIn("src", true, /(?<!\.test)\.ts$/),
    ...filesIn("docs", true, /\.md$/),
    ...filesIn(".", false, /\.md$/),
  ];
  const named = files.flatMap((file) => {
    const text = readFileSync(join(ROOT, file), "utf8");
    return (file.endsWith(".md") ? [text] : stringsIn(text)).flatMap(commandsIn).map((command) => ({ file, command }));
  });
  expect(named.length).toBeGreaterThan(5);
  const checked = named.map((one) => ({ ...one, problem: problemWith(one.command, toolRegistry) }));
  expect(checked.filter(({ problem }) => problem)).toEqual([]);
});

test.each(["nonesuch", "tools --nonesuch", "call no_such_tool", "call tool_search --nonesuch 1", "status extra"])(
  "spine %s would be caught",
  (command) => expect(problemWith(command, openTestHub(new Scratch()).hub.toolRegistry)).toBeTruthy(),
);
