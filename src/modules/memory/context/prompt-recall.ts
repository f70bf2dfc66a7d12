import type { RequestContext } from "../../../core/tool/call.ts";
import { passage } from "../../../db/text-index/passage.ts";
import { queryTerms } from "../../../lib/text/query-terms.ts";
import { type Exchange, exchangesBearingOn, PASSAGE_TOKENS } from "../conversations/bearing.ts";
import { withoutPrivateText } from "../conversations/filter.ts";
import { type BriefingSources, mayRecall } from "./briefing.ts";
import { dayOf, framed, quote, quoteMemory, WRITERS } from "./quotation.ts";
import { markShown, wasShown } from "./shown-items.ts";

const MAX_ITEMS = 3;
/** A passage is chosen by a looser count of tokens than the one that a quotation is held to. */
const QUOTATION_TOKENS = 1.5 * PASSAGE_TOKENS;
const SAVED_HERE_CHECKED = 200;

interface Item {
  ids: string[];
  text: string;
  line: string;
}

function itemOf({ client, at, turns }: Exchange): Item {
  const lines = turns.map(({ role, text }) => `  ${WRITERS[role]} wrote: ${quote(text, QUOTATION_TOKENS)}`);
  const [ids, text] = [turns.map(({ id }) => id), lines.join("\n")];
  return { ids, text, line: `- ${dayOf(at)}, in ${client} (${ids[0]}):\n${text}` };
}

/** Returns the memories and earlier exchanges that clearly bear on a prompt, and that its chat has not had. Often none. */
export async function recallForPrompt(
  sources: BriefingSources,
  context: RequestContext,
  { prompt, chat, session }: { prompt: string; chat: string | undefined; session: string },
): Promise<string> {
  const [{ host, memory, conversations }, { caller }] = [sources, context];
  const query = withoutPrivateText(prompt).trim();
  if (!query || !mayRecall(sources, caller)) return "";
  const memories = await memory.bearingOn(context, query, MAX_ITEMS);
  const shelves = conversations.access.own(caller);
  const own = chat === undefined ? undefined : conversations.ofChat(caller, chat);
  const exchanges = exchangesBearingOn(host.db, shelves, query, own?.number);
  const savedHere = memories.length > 0 ? memory.ofSessions(caller.user, [session], SAVED_HERE_CHECKED).memories : [];
  const words = [...queryTerms(query)].map(([term, weight]) => ({ term, weight }));
  const found: Item[] = [
    ...memories
      .filter(({ id }) => !savedHere.some((saved) => saved.id === id))
      .map((one) => {
        const content = passage(one.content, words, PASSAGE_TOKENS);
        return {
          ids: [one.id],
          text: one.content,
          line: quoteMemory(host.db, { ...one, content }, QUOTATION_TOKENS).line,
        };
      }),
    ...exchanges.map(itemOf),
  ];
  const isSame = (a: Item, b: Item): boolean => a.text === b.text || a.ids.some((id) => b.ids.includes(id));
  // The cut comes first, or a prompt that is repeated would bring up ever weaker items.
  const items = found
    .filter((item, index) => found.findIndex((other) => isSame(item, other)) === index)
    .slice(0, MAX_ITEMS)
    .filter(({ ids }) => !ids.every((id) => wasShown(host, caller, id)));
  markShown(
    host,
    caller,
    items.flatMap(({ ids }) => ids),
  );
  return framed(
    "spine-recall",
    "Spine found these in earlier work here.",
    items.map(({ line }) => line),
  );
}
