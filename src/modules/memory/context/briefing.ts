import { type Caller, COMMAND_LINE } from "../../../core/caller.ts";
import type { Host } from "../../../core/host/host.ts";
import type { GitState } from "../../../core/host/machine.ts";
import { isoTime, MINUTE, SECOND, within } from "../../../lib/clock.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import type { Conversation } from "../conversations/rows.ts";
import type { Conversations } from "../conversations/store.ts";
import type { MemoryAccess } from "../memories/access.ts";
import { findSession, latestSession, type Session } from "../sessions/session-table.ts";
import type { SessionView } from "../sessions/view.ts";
import { type ChatOutline, decisionsIn, outlineOf } from "./chat-outline.ts";
import { dayOf, framed, type Quotation, quote, quoteMemory, tokensIn, WRITERS } from "./quotation.ts";

export interface BriefingSources {
  host: Host;
  memory: MemoryAccess;
  conversations: Conversations;
  view(caller: Caller, session: Session): SessionView;
  toolRegistry: ToolRegistry;
}

/** A hook cannot ask, so it tells nothing that the policy would ask about. */
export function mayRecall({ toolRegistry }: BriefingSources, caller: Caller): boolean {
  return toolRegistry.canCallWithoutApproval(caller, "memory_recall");
}

/** A stretch of work. It has an outline where its chat was read. */
export interface Work {
  session: Session;
  outline?: ChatOutline;
}

const MAX_TOKENS = 600;
/** The last chat, however long, leaves this much to the decisions, facts and preferences. */
const STANDING_TOKENS = 220;
const ITEM_TOKENS = 45;
const ITEMS_PER_KIND = 8;
const CHATS_SEARCHED = { forWork: 100, forDecisions: 12 };
const CALLS_OF_WORK = 5;
const GIT_MS = SECOND;

/** The latest of these chats that was more than a passing question, or else the latest. */
function latestWork(conversations: Conversations, chats: Conversation[]): ChatOutline | undefined {
  for (const chat of chats) {
    const outline = outlineOf(conversations, chat);
    if (outline.isWork) return outline;
  }
  const latest = chats.find(({ turns }) => turns > 0);
  return latest && outlineOf(conversations, latest);
}

export function workOf(sources: BriefingSources, caller: Caller, session: Session): Work {
  const { conversations } = sources;
  const chats = mayRecall(sources, caller) ? conversations.ofSession(caller, session.id) : [];
  return { session, outline: latestWork(conversations, chats.reverse()) };
}

/** The work to pick up: that of this worktree before the rest of the project's, and never the session `except`. */
export function lastWork(sources: BriefingSources, caller: Caller, except: string): Work | undefined {
  const { host, conversations } = sources;
  const isHere = ({ folder }: { folder: string | null }): number => Number(folder === caller.project?.folder);
  const chats = (mayRecall(sources, caller) ? conversations.recent(caller, CHATS_SEARCHED.forWork) : [])
    .filter(({ session }) => session !== except)
    .sort((a, b) => isHere(b) - isHere(a));
  const outline = latestWork(conversations, chats);
  const session = outline && findSession(host.db, caller.user, outline.conversation.session);
  // What a person runs in a terminal between chats must not hide a chat that was work.
  const latest = latestSession(host.db, caller, except, outline?.isWork ? COMMAND_LINE : undefined);
  if (!outline || !session) return latest && { session: latest };
  // A client whose chats are not read may have done more, or later, work through Spine.
  const isUnread =
    latest?.worked_at && latest.calls >= CALLS_OF_WORK && !chats.some((chat) => chat.session === latest.id);
  const isLater = (latest?.worked_at ?? 0) > outline.conversation.updated_at + MINUTE;
  return isUnread && (isLater || !outline.isWork) && isHere(latest) >= isHere(session)
    ? { session: latest }
    : { session, outline };
}

/** As many of the items as fit, and the count of the rest. */
function quoteList(items: string[], tokens: number): string {
  const shown: string[] = [];
  for (const item of items) {
    const next = quote(item, tokens);
    if (shown.length > 0 && tokensIn([...shown, next].join(", ")) > tokens) break;
    shown.push(next);
  }
  return shown.join(", ") + (items.length > shown.length ? ` and ${items.length - shown.length} more` : "");
}

/** Gives the tokens that a part may have, from those that it has when there is room. */
type Share = (tokens: number) => number;

function chatLines({ conversation, opening, task, ending, next, files, failing }: ChatOutline, share: Share): string[] {
  const { client, updated_at, folder } = conversation;
  const relative = (path: string): string =>
    folder && /^[/\\]/.test(path.replace(folder, "")) && path.startsWith(folder) ? path.slice(folder.length + 1) : path;
  return [
    `The last work was in ${client}, until ${isoTime(updated_at).slice(0, 16).replace("T", " ")} UTC.`,
    opening && `The person began with: ${quote(opening.text, share(45))}`,
    task && `The person's last task: ${quote(task.text, share(90))}`,
    ending === undefined
      ? "It ended without an answer."
      : ending && `An assistant ended with: ${quote(ending, share(130))}`,
    next && `What ${WRITERS[next.turn.role]} said was next: ${quote(next.text, share(80))}`,
    files.length > 0 && `Files changed: ${quoteList(files.map(relative), share(60))}`,
    failing.length > 0 && `Still failing when last run: ${quoteList(failing, share(50))}`,
  ].filter((line): line is string => Boolean(line));
}

/** Git and the decisions have their own lines in a briefing. */
const TOLD_APART = /^(?:Git|Uncommitted|Decided|Last tool): .*\n?/gm;

function summaryLines(summary: string, share: Share): string[] {
  const [calls = "", recap] = summary.replace(TOLD_APART, "").split("The client's recap:\n");
  const [headline = "", ...lists] = calls.trim().split("\n");
  const when = / with (.*)/.exec(headline)?.[1] ?? "";
  return [
    `The last work was with ${quote(when, 50)}`,
    ...lists.map((list) => `From an assistant's calls: ${quote(list, share(60))}`),
    ...(recap ? [`An assistant's recap: ${quote(recap, share(250))}`] : []),
  ];
}

function gitLine({ branch, commit, changed }: GitState, share: Share): string {
  const head = [branch && `branch ${quote(branch, 20)}`, commit && `commit ${commit.slice(0, 8)}`];
  const tree = changed.length > 0 ? `uncommitted: ${quoteList(changed, share(40))}` : "nothing uncommitted";
  return `Git now: ${[...head, tree].filter(Boolean).join(", ")}`;
}

/** Takes one of each kind in turn, so that many of one kind do not push out the others. */
function standingItems(sources: BriefingSources, caller: Caller): (Quotation & { text: string })[] {
  const { host, memory, conversations } = sources;
  if (!mayRecall(sources, caller)) return [];
  const saved = (["decision", "preference", "fact"] as const).map((kind) =>
    memory
      .latest(caller, [kind], ITEMS_PER_KIND)
      .map((one) => ({ ...quoteMemory(host.db, one, ITEM_TOKENS), text: one.content })),
  );
  const said = conversations
    .recent(caller, CHATS_SEARCHED.forWork)
    .filter(({ turns, calls }, index) => index < CHATS_SEARCHED.forDecisions || turns > 2 || calls > 0)
    .slice(0, 2 * CHATS_SEARCHED.forDecisions)
    .flatMap((chat) => decisionsIn(conversations, chat))
    // Only a sentence is quoted, so the rest of its turn may still be recalled.
    .map(({ at, role, text }) => ({
      id: "",
      text,
      line: `- ${dayOf(at)}, ${WRITERS[role]} wrote: ${quote(text, ITEM_TOKENS)}`,
    }));
  const inTurn = Array.from({ length: ITEMS_PER_KIND }, (_, index) =>
    [...saved, said].flatMap((list) => list[index] ?? []),
  ).flat();
  return inTurn.filter(({ text }, index) => inTurn.findIndex((other) => other.text === text) === index);
}

export interface Briefing {
  /** Empty when there is nothing to tell. */
  text: string;
  /** The memories and turns that it quotes. */
  ids: string[];
}

/** Writes what a new chat is told: where the work stood, git as it is now, and what was decided. */
export async function brief(
  sources: BriefingSources,
  caller: Caller,
  work: Work | undefined,
  { offerResume = false } = {},
): Promise<Briefing> {
  const { clock, machine } = sources.host;
  const { session, outline } = work ?? {};
  // A hook runs as a person, but it is a model that reads the briefing.
  const summary =
    !outline && session?.worked_at ? sources.view({ ...caller, person: false }, session).summary : undefined;
  const standing = standingItems(sources, caller);
  if (!outline && !summary && standing.length === 0) return { text: "", ids: [] };
  const folder = caller.project?.folder;
  const git = folder && machine ? await within(clock, GIT_MS, machine.gitState(folder)) : undefined;
  const resume =
    offerResume && (outline || summary)
      ? [
          `Spine's session_resume with ${JSON.stringify({ session: session?.id }).replaceAll("<", "\\u003c")} continues that session.`,
        ]
      : [];
  const frame = (lines: string[]): string =>
    framed("spine-context", "Spine's record of earlier work here.", [...lines, ...resume]);

  const heading = "Decisions, facts and preferences:";
  const reserved = Math.min(STANDING_TOKENS, tokensIn([heading, ...standing.map(({ line }) => line), ""].join("\n")));
  let lines: string[] = [];
  for (let scale = 1; scale > 0.1; scale *= 0.85) {
    const share: Share = (tokens) => Math.ceil(scale * tokens);
    lines = [
      ...(outline ? chatLines(outline, share) : summary ? summaryLines(summary, share) : []),
      ...(git ? [gitLine(git, share)] : []),
    ];
    if (tokensIn(frame(lines)) + reserved <= MAX_TOKENS) break;
  }
  const ids = outline?.quoted.map(({ id }) => id) ?? [];
  for (const { id, line, text } of standing) {
    const added = lines.includes(heading) ? [line] : [heading, line];
    const isRepeat = !id && lines.some((told) => told.includes(quote(text, ITEM_TOKENS).slice(1, -2)));
    if (isRepeat || tokensIn(frame([...lines, ...added])) > MAX_TOKENS) continue;
    lines.push(...added);
    if (id) ids.push(id);
  }
  return { text: frame(lines), ids };
}
