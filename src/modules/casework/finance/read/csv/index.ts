import { groupBy } from "../../../../../lib/group-by.ts";
import { sha256 } from "../../../../../lib/ids.ts";
import { magnitude } from "../../money.ts";
import { DATE_ORDERS, type ImportOptions } from "../../options.ts";
import { doubting, quoted, type Reading, tidied } from "../../statement.ts";
import { isLedger } from "../recognize.ts";
import { runningMismatches, summaryMismatches, totalsOf, unlabelledTotals } from "./checks.ts";
import { type Columns, columnsOf } from "./columns.ts";
import { daysOf } from "./dates.ts";
import { NO_MARKS } from "./marks.ts";
import { currencyIn, looksLikeAmount } from "./numbers.ts";
import { amountsOf, paymentLines } from "./rows.ts";
import { type BalanceFit, balanceFit, type CsvEntry, positiveIsOut, type SignClues, signedByBalance } from "./signs.ts";
import { isHeader, type Line, plainHeading, refusalOn, type Table, tableOf } from "./table.ts";
import { holderOf, wordingOf } from "./wording.ts";

// These are the layouts of Revolut and Wise, in which a fee is charged on top of the amount.
const FEES_ON_TOP = /started date\tcompleted date|amount \(after fees\)/i;

/** Some banks charge a fee on top of the amount, and others show what it includes. The balance tells which. */
function withFees(entries: CsvEntry[], orders: boolean[], { labels }: SignClues): [CsvEntry[], BalanceFit<CsvEntry>] {
  const fit = balanceFit(entries, orders);
  if (!entries.some(({ fee }) => fee)) return [entries, fit];
  const net = entries.map((entry) => ({ ...entry, amount: entry.amount - magnitude(entry.fee ?? 0n) }));
  const netFit = balanceFit(net, orders);
  const gain = fit.breaks.length - netFit.breaks.length;
  return gain > 0 || (gain === 0 && FEES_ON_TOP.test(labels)) ? [net, netFit] : [entries, fit];
}

/** Returns one account's entries, oldest first and positive for money in. */
function signedEntries(written: CsvEntry[], clues: SignClues): CsvEntry[] {
  const [first = "", last = ""] = [written[0]?.date, written.at(-1)?.date];
  const [entries, fit] = withFees(written, first === last ? [false, true] : [first > last], clues);
  const ordered = fit.newestFirst ? entries.toReversed() : entries;
  const signed = !clues.directed && signedByBalance(ordered, clues);
  if (signed) return signed;
  const flip = !clues.directed && positiveIsOut(entries, fit, clues);
  return flip ? ordered.map((entry) => ({ ...entry, amount: -entry.amount })) : ordered;
}

const IBAN = /\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3})?\b/;
const ACCOUNT_TITLE =
  /\b(?:account|konto|compte|cuenta|conto|rekening)[\p{L} .#°-]{0,12}[:\t ]+([\dX*][\dX*-]{3,}\d)(?![\d/.])/iu;
const CURRENCY_TITLE = /(?:currency|w(?:ä|ae)hrung|devise|divisa|moneda|valuta)[:\t ]+(\S+)/i;

function entriesOf(
  table: Table,
  columns: Columns,
  lines: Line[],
  options: ImportOptions,
  stated?: string,
): [CsvEntry[], boolean] {
  const written = lines.map(({ cells }) => cells[columns.date] ?? "");
  const pattern = /\b([dmy])\1+\W([dm])\2\W([dmy])\3+\b/i.exec(table.headings[columns.date] ?? "");
  const order = options.date_order ?? DATE_ORDERS.find((one) => one === pattern?.slice(1).join("").toLowerCase());
  const money = [columns.amount, columns.debit, columns.credit];
  const hasDecimalComma = ({ cells }: Line): boolean => money.some((at) => /,\d\d?(?!\d)/.test(cells[at ?? -1] ?? ""));
  const isContinental =
    table.delimiter === ";" || /datum|buch/i.test(table.headings[columns.date] ?? "") || lines.some(hasDecimalComma);
  const otherDates = [
    ...columns.dates.flatMap((at) => (at === columns.date ? [] : lines.map(({ cells }) => cells[at] ?? ""))),
    ...table.titles.flatMap(({ cells }) => cells.join(" ").match(/\b\d\d?[-./]\d\d?[-./]\d{4}\b/g) ?? []),
  ];
  const days = daysOf(written, order, isContinental, otherDates);
  const holder = holderOf(lines, columns);
  const currencyOn = (line: Line | undefined): string | undefined => {
    const cell = line?.cells[columns.currency ?? -1]?.toUpperCase() ?? "";
    // A code that is out of use must still keep its sums apart.
    return currencyIn(cell) ?? /^[A-Z]{3}$/.exec(cell)?.[0];
  };
  const { rows, directed } = amountsOf(lines, columns, options, currencyOn(lines[0]) ?? stated);
  const entries = rows.map((row, index): CsvEntry => {
    const line = lines[index] as Line;
    const cell = (at = -1): string => line.cells[at] ?? "";
    const date = days.get(cell(columns.date));
    if (!date)
      throw refusalOn(line, `${quoted(cell(columns.date))} is not a date in the order ${order ?? "of the others"}.`);
    return {
      ...row,
      line,
      date,
      currency: currencyOn(line) ?? row.currency ?? stated,
      ...wordingOf(line, columns, row.amount > 0n, holder),
      ref: cell(columns.ref) || row.balance?.toString(),
    };
  });
  return [withoutTotal(entries), directed];
}

/** A dated "Total" at the end is the sum if it equals one, and otherwise the filling station. */
function withoutTotal(entries: CsvEntry[]): CsvEntry[] {
  const end = entries.findLastIndex(({ description }) => !/^(totale?|summ[ea]):?$/i.test(description)) + 1;
  const payments = entries.slice(0, end);
  const totals = end > 1 && end < entries.length ? totalsOf(payments) : [];
  return [...payments, ...entries.slice(end).filter(({ amount }) => !totals.includes(magnitude(amount)))];
}

export function readCsv(text: string, options: ImportOptions): Reading {
  return readTable(tableOf(text), options);
}

export function readTable(table: Table, options: ImportOptions): Reading {
  // Prose, a chat or a log can hold a line with a date and a number, but a bank's lines nearly all have decimals.
  const sample = [...(table.headings.length > 0 ? [] : table.titles), ...table.body].slice(0, 100);
  const priced = sample.filter(({ cells }) =>
    cells.some((cell) => /\d[.,]\d\d?\b/.test(cell) && looksLikeAmount(cell)),
  );
  const textOf = ({ cells }: Pick<Line, "cells">): string => cells.join(" ");
  const title = [...table.titles, { cells: table.headings }].map(textOf).join("\n");
  const doubtful =
    (!isHeader(table.headings) && priced.length * 2 < sample.length) || isLedger(title, sample.map(textOf));
  return { ...doubting(doubtful, () => readRows(table, options)), doubtful };
}

function readRows(table: Table, options: ImportOptions): Reading {
  const columns = columnsOf(table, options);
  const { lines, pending } = paymentLines(table, columns);
  const titles = table.titles.map(({ cells }) => cells.join("\t").slice(0, 500)).join("\n");
  const currency =
    currencyIn(table.headings[columns.amount ?? columns.debit ?? -1] ?? "") ??
    currencyIn(CURRENCY_TITLE.exec(titles)?.[1] ?? "") ??
    options.currency;
  const [entries, directed] = entriesOf(table, columns, lines, options, currency);

  const layout = table.headings.map(plainHeading).join().replace(/,+$/, "") || JSON.stringify(columns);
  const format = `csv:${sha256(layout).slice(0, 12)}`;
  const titled = IBAN.exec(titles)?.[0].replaceAll(" ", "") ?? ACCOUNT_TITLE.exec(titles)?.[1];
  const payments = new Set(entries.map(({ line }) => line));
  const others = [...table.titles, ...table.body.filter((line) => !payments.has(line))];
  const clues = {
    labels: `${titles}\n${table.headings.join("\t")}`,
    others,
    directed,
    unmarked: options.out_marks === NO_MARKS,
    given: options.positive_is,
  };
  const warnings: string[] = [];
  const accounts = groupBy(entries, ({ line }) => tidied(line.cells[columns.account ?? -1] ?? "") || titled);
  const statements = [...accounts].map(([label, written]) => ({
    format,
    identity: label && `csv:${label}`,
    label,
    currency,
    entries: signedEntries(written, clues),
  }));
  if (entries.length === 0) warnings.push("It holds no booked payments.");
  const mismatches = statements.flatMap((statement) => runningMismatches(statement.entries, columns.product));
  if (columns.balance === undefined) mismatches.push(...unlabelledTotals(entries));
  const [only, second] = statements;
  if (only && !second && new Set(entries.map((entry) => entry.currency)).size === 1)
    mismatches.push(...summaryMismatches(only.entries, others, columns, pending > 0));
  return { statements, pending, warnings, mismatches };
}
