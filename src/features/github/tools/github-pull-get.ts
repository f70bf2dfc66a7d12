import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { THREAD, threadOf } from "../address.ts";
import type { GithubParts } from "../parts.ts";
import { visit } from "../visit.ts";

const file = z.object({
  path: z.string(),
  status: z.string(),
  additions: z.int(),
  deletions: z.int(),
  previous_path: z.string().optional(),
  patch: z.string().optional(),
});

const pull = z.object({
  repo: z.string(),
  number: z.int(),
  title: z.string(),
  body: z.string().nullable(),
  state: z.string(),
  draft: z.boolean(),
  merged: z.boolean(),
  author: z.string().nullable(),
  url: z.string(),
  base: z.string(),
  head: z.string(),
  sha: z.string(),
  labels: z.array(z.string()),
  additions: z.int(),
  deletions: z.int(),
  changed_files: z.int(),
  commits: z.int(),
  files: z.array(file),
  truncated: z.boolean().describe("`files` is not the whole change: GitHub lists 3,000 at most"),
  patches_truncated: z.boolean().optional().describe("Patches past 2 million characters were left out"),
  secrets: z.array(z.object({ path: z.string(), line: z.int(), kind: z.string() })).describe("On added lines"),
  unscanned: z.array(z.string()).describe("Files that could not be read whole"),
});

export type Pull = z.output<typeof pull>;
export type PullFile = z.output<typeof file>;

export function githubPullGet(parts: GithubParts): Tool {
  return defineTool({
    name: "github_pull_get",
    description:
      "Read a GitHub pull request: its title, state, labels and changed files, and where its diff adds secrets.",
    group: "github",
    effect: "read",
    input: z.object({
      ...THREAD,
      patches: z.boolean().default(false).describe("Also each file's diff, without lines that hold a secret"),
    }),
    output: pull,
    examples: [{ repo: "acme/shop", number: 12 }],
    async handler(args, context) {
      const thread = threadOf(args);
      const { readPull } = await import("../pulls/pull.ts");
      return readPull(await visit(parts, thread, context), thread.number, args.patches);
    },
  });
}
