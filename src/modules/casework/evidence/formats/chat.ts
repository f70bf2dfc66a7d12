export interface ChatMessage {
  /** The time on the phone that made the export, as ISO 8601. It is absent where the order of day and month is open. */
  date?: string;
  /** The date and time as they are written. */
  stamp: string;
  author: string;
  body: string;
  /** Whether the body only stands for a picture that was left out, or for a deleted message. */
  isPlaceholder: boolean;
  start: number;
  bodyStart: number;
  end: number;
}

type Order = "dmy" | "mdy";

const MARKS = String.raw`[\u200e\u200f\ufeff]*`;
const DAY = String.raw`(?<a>\d{1,4})[-/.] ?(?<b>\d{1,2})[-/.] ?(?<c>\d{1,4})\.?`;
const TIME = String.raw`(?<hour>\d{1,2})[:.](?<minute>\d\d)(?:[:.](?<second>\d\d))?(?:\s?(?<half>[ap])\.?\s?m\.?)?`;
/** An iPhone puts the stamp in brackets, and Android puts a dash after it. */
const STAMP = new RegExp(
  String.raw`^${MARKS}\[?(?<stamp>${DAY},?\p{Zs}(?:\p{L}{1,3}\p{Zs})?${TIME})(?:\]|\p{Zs}[-–])\p{Zs}`,
  "gimu",
);
const AUTHOR = /^([^:\n"“]{1,80}):(?:\p{Zs}|$)/u;
const PLACEHOLDER = /^(?:<[^>\n:]+>|\w+ omitted|This message was deleted\.?|You deleted this message\.?|null|)$/i;
/** An iPhone gives a notice the chat's name as its author, and marks it as it does a file that was sent. */
const NOTICE = /^\u200e(?!<|.* omitted$|.*\bdeleted\b|.*\bcall\b|Location)/i;

type Stamp = Record<string, string | undefined>;

function dateOf({ a = "", b = "", c = "", hour, minute, second, half }: Stamp, order: Order): string | undefined {
  const [year, month, day] = a.length === 4 ? [a, b, c] : order === "dmy" ? [c, b, a] : [c, a, b];
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const two = (value: string | number): string => String(value).padStart(2, "0");
  const date = `${year.padStart(4, "20")}-${two(month)}-${two(day)}T${two(hours)}:${minute}${second ? `:${second}` : ""}`;
  return new Date(`${date}Z`).getUTCDate() === Number(day) ? date : undefined;
}

/** Returns the orders that fit the chat best: those that make most of its dates real, and then keep them in sequence. */
function fittingOrders(stamps: Stamp[]): Order[] {
  const [dmy = 0, mdy = 0] = (["dmy", "mdy"] as const).map((order) => {
    const days = stamps.flatMap((stamp) => dateOf(stamp, order)?.slice(0, 10) ?? []);
    const inSequence = days.every((day, index) => day >= (days[index - 1] ?? ""));
    return 2 * days.length + Number(inSequence);
  });
  return dmy === mdy ? ["dmy", "mdy"] : [dmy > mdy ? "dmy" : "mdy"];
}

/**
 * Splits a WhatsApp export into its messages, without WhatsApp's own notices. Returns undefined for any other text.
 * `order` decides only where the chat's own dates do not.
 */
export function chatMessages(text: string, order?: Order): ChatMessage[] | undefined {
  if (text.trimStart().slice(0, 100).search(STAMP) !== 0) return undefined;
  const found = [...text.matchAll(STAMP)];
  const fitting = fittingOrders(found.map(({ groups = {} }) => groups));
  const orders = order && fitting.includes(order) ? [order] : fitting;
  const messages = found.flatMap(({ 0: lead, index: start, groups = {} }, place): ChatMessage[] => {
    const rest = text.slice(start + lead.length, found[place + 1]?.index).trimEnd();
    const [named, name] = AUTHOR.exec(rest) ?? [];
    if (!named || !name) return [];
    const written = rest.slice(named.length);
    if (NOTICE.test(written)) return [];
    const body = written.replace(/^\u200e/, "");
    const end = start + lead.length + rest.length;
    const [date, ...others] = new Set(orders.map((one) => dateOf(groups, one)));
    return [
      {
        date: others.length === 0 ? date : undefined,
        stamp: groups.stamp ?? "",
        author: name.replace(/\p{Cf}/gu, "").replace(/^~\s/, ""),
        body,
        isPlaceholder: PLACEHOLDER.test(body),
        start,
        bodyStart: end - body.length,
        end,
      },
    ];
  });
  return messages.length > 0 ? messages : undefined;
}
