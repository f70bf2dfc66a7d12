import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOUR, MINUTE } from "../../lib/clock.ts";
import { type DemoHome, ensure, report, type Step } from "./demo-home.ts";

const KEY = "Hq7vT2xN9kR4mW8pL3bY6cZ1";

const EXCHANGES = [
  [
    "Why does the checkout charge postage twice on gift orders?",
    "Gift wrap was added as a second parcel. I fixed that in postage.ts.",
  ],
  [
    "Good. Could we move the catalogue search to Elasticsearch?",
    "I would not: we have only 4,000 titles, and SQLite's own search is enough. Next, refund the 12 gift orders that paid twice.",
  ],
];

/** Writes a made-up chat as Claude Code would have. */
function writeChat({ user, project }: DemoHome): void {
  const sessionId = randomUUID();
  const records = EXCHANGES.flat().map((text, index) => {
    const role = index % 2 === 0 ? "user" : "assistant";
    const timestamp = new Date(Date.now() - 20 * HOUR + index * MINUTE).toISOString();
    report(`${role === "user" ? "You" : "Claude"}: ${text}`);
    const message = { role, content: [{ type: "text", text }] };
    return `${JSON.stringify({ type: role, uuid: randomUUID(), sessionId, cwd: project, timestamp, message })}\n`;
  });
  const folder = join(user, ".claude/projects/bookshop");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${sessionId}.jsonl`), records.join(""));
}

export const beforeSpine: Step = {
  title: "Yesterday, before Spine, a made-up chat in Claude Code. The model saved nothing",
  async run(stage) {
    writeChat(stage);
    const bookshop = { ...stage.server, env: { BOOKSHOP_API_KEY: KEY } };
    writeFileSync(stage.settings, JSON.stringify({ mcpServers: { bookshop } }));
    report("Claude Code also has a server, bookshop, whose key is in its settings as plain text.");
  },
};

export const install: Step = {
  title: "Spine is installed. The server keeps its name, and its key goes into the vault",
  async run(stage) {
    await stage.spine(["install", "claude-code", "--yes", "--chats"]);
    ensure(!readFileSync(stage.settings, "utf8").includes(KEY), "The key is still in the settings.");
    report(`BOOKSHOP_API_KEY is now ${stage.entry("bookshop").env?.BOOKSHOP_API_KEY}`);
  },
};

export const briefNewChat: Step = {
  title: "Today a new chat opens in Codex, and its hook tells the model where the work stopped",
  async run(stage) {
    const event = JSON.stringify({ session_id: randomUUID(), cwd: stage.project, source: "startup" });
    const output = await stage.spine(["hook", "SessionStart", "--client", "codex"], event);
    const briefing: string = JSON.parse(output || "{}").hookSpecificOutput?.additionalContext ?? "";
    ensure(briefing.includes("refund the 12 gift orders"), "The briefing lacks the next step.");
    report(briefing);
  },
};

export const recallChat: Step = {
  title: "The model asks about something that was only said, and in other words",
  async run(stage) {
    await stage.connect("spine");
    const question = { query: "which search engine did we rule out?" };
    const { memories } = await stage.call<{ memories: { content: string }[] }>("memory_recall", question);
    ensure(memories[0]?.content.includes("search"), "The chat was not recalled.");
    for (const { content } of memories.slice(0, 2)) report(content);
  },
};
