import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/scratch.ts";

const PAGES = [".", "docs", "examples"].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: folder === "docs", encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name)),
);

const textOf = (page: string) => readFileSync(join(ROOT, page), "utf8");
const proseOf = (page: string) => textOf(page).replace(/^```.*?^```/gms, "");
const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, match]) => match);

/** As GitHub makes them from headings. */
function anchorsOf(page: string) {
  return found(proseOf(page), /^#+ (.+)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function resolves(page: string, link: string) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test.each(PAGES)("the links, files and scripts that %s names exist", (page) => {
  const links = found(proseOf(page).replace(/`[^`\n]*`/g, ""), /\]\((?!\w+:)([^)\s]+)\)/g);
  const files = found(textOf(page), /(?<![\w/])((?:bench|scripts|src|test)\/[\w./-]+\.(?:ts|mjs|txt))\b/g);
  const { scripts } = JSON.parse(textOf("package.json"));
  expect([
    ...links.filter((link) => !resolves(page, link)),
    ...files.filter((file) => !existsSync(join(ROOT, file))),
    ...found(textOf(page), /npm run ([\w:]+)/g).filter((script) => !(script in scripts)),
  ]).toEqual([]);
});

test("the manual's first page links to every other", () => {
  const index = textOf("docs/README.md");
  const pages = PAGES.filter((page) => page.startsWith("docs")).map((page) => relative("docs", page));
  expect(pages.filter((page) => !index.includes(`(${page})`))).toEqual(["README.md"]);
});

test.each(["nonesuch.md", "#nonesuch", "secrets.md#nonesuch"])("a link to %s would be caught", (link) =>
  expect(resolves("docs/reference/calls.md", link)).toBe(false),
);
