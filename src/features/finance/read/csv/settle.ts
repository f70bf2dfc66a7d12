import { counted } from "../../../../core/wording.ts";
import { magnitude } from "../../money.ts";
import type { Entry } from "../../statement.ts";
import { type BalanceFit, balanceFit } from "./balance.ts";
import { type Clues, positiveIsOut } from "./signs.ts";
import type { Line } from "./table.ts";
import { signedByBalance } from "./unsigned.ts";

// Revolut's layout, in which a fee is charged on top of the amount.
const FEES_ON_TOP = /started date\tcompleted date/i;

export interface CsvEntry extends Entry {
  line: Line;
  balance?: bigint;
  fee?: bigint;
}

/** Some banks charge a fee on top of the amount, and others show what it includes. The balance tells which. */
function withFees(entries: CsvEntry[], orders: boolean[], { labels }: Clues): [CsvEntry[], BalanceFit<CsvEntry>] {
  const fit = balanceFit(entries, orders);
  if (!entries.some(({ fee }) => fee)) return [entries, fit];
  const net = entries.map((entry) => ({ ...entry, amount: entry.amount - magnitude(entry.fee ?? 0n) }));
  const netFit = balanceFit(net, orders);
  const gain = fit.breaks.length - netFit.breaks.length;
  return gain > 0 || (gain === 0 && FEES_ON_TOP.test(labels)) ? [net, netFit] : [entries, fit];
}

/** One account's entries, oldest first and positive for money in. */
export function settled(written: CsvEntry[], clues: Clues, warnings: string[]): Entry[] {
  const [first = "", last = ""] = [written[0]?.date, written.at(-1)?.date];
  const [entries, fit] = withFees(written, first === last ? [false, true] : [first > last], clues);
  const ordered = fit.newestFirst ? entries.toReversed() : entries;
  const signed = !clues.directed && signedByBalance(ordered, clues);
  if (signed) return signed;
  const flip = !clues.directed && positiveIsOut(entries, fit, clues);
  const [broken] = fit.breaks;
  if (broken && new Set(entries.map(({ currency }) => currency)).size === 1) {
    const where = `${counted(fit.breaks.length, "row")}, such as line ${broken.line.number}`;
    warnings.push(`The running balance does not follow from the amounts in ${where}. Payments may be missing.`);
  }
  return flip ? ordered.map((entry) => ({ ...entry, amount: -entry.amount })) : ordered;
}
